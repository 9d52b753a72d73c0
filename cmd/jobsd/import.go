package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"jobsd/internal/api"
	"jobsd/internal/client"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

type importCommand struct {
	File string `arg:"" help:"What jobsd export printed, or a jobs.json; - is stdin."`
	jsonFlag
}

func (importCommand) Help() string {
	return `All the jobs are added, or none. They are masked, and the policy applies to them at once. A job whose key is already known is skipped.

Examples:

	jobsd import jobs.jsonl
	ssh old-host jobsd export | jobsd import -`
}

func (c *importCommand) Run(env *environment) (err error) {
	file := os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
	}
	switch info, err := file.Stat(); {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory", c.File)
	case info.Size() > api.MaxImportBytes:
		return fmt.Errorf("%s is larger than %s: split it", c.File, prune.FormatSize(api.MaxImportBytes))
	}
	daemon, err := env.daemon()
	if err != nil {
		return err
	}
	upload := &importProgress{Reader: file}
	stop := upload.show(env.stderr)
	result, err := client.Decode[observe.Imported](daemon.Do(env, http.MethodPost, "/import", nil, upload))
	stop()
	if problem, refused := errors.AsType[*observe.Problem](err); refused {
		return fmt.Errorf("%s: %s; nothing was imported", c.File, problem.Detail)
	} else if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(env.stdout, result)
	}
	say(env.stdout, "Imported "+observe.Count(result.Imported, "job")+".")
	if result.Pruned > 0 {
		say(env.stdout, "The policy removed "+humanize.Comma(int64(result.Pruned))+" of them at once; to keep those, raise its TTLs or caps first.")
	}
	if result.Skipped > 0 {
		say(env.stdout, "Skipped "+observe.Count(result.Skipped, "job")+" with a known key.")
	}
	return nil
}

// importProgress counts what has been read of a file.
type importProgress struct {
	io.Reader
	sent atomic.Uint64
	done atomic.Bool
}

func (p *importProgress) Read(b []byte) (int, error) {
	n, err := p.Reader.Read(b)
	p.sent.Add(uint64(n))
	p.done.Store(err != nil)
	return n, err
}

// show prints a line each second until stop is called, so a quick import prints none.
func (p *importProgress) show(w io.Writer) (stop func()) {
	began, ticker, stopped := time.Now(), time.NewTicker(time.Second), make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case now := <-ticker.C:
				step := "sending"
				if p.done.Load() {
					step = "checking and storing"
				}
				say(w, fmt.Sprintf("%s: %s %s", now.Sub(began).Round(time.Second), step, humanize.IBytes(p.sent.Load())))
			}
		}
	}()
	return func() {
		ticker.Stop()
		stopped <- struct{}{}
	}
}
