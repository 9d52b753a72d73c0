package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"

	"jobsd/internal/joblog"
)

type logsCommand struct {
	jobArgument
	Follow     bool `help:"Go on printing until the job finishes." short:"f"`
	Tail       int  `help:"Print only the last lines." short:"n" placeholder:"N"`
	Timestamps bool `help:"Start each line with its time and its stream." short:"t"`
	jsonFlag
}

func (logsCommand) Help() string {
	return `Both of the job's streams go to stdout. Control characters are written out, as in \x1b; --json has them exactly.

Examples:

	jobsd logs job-000123
	jobsd logs -f -n 20 123`
}

func (c *logsCommand) Run(env *environment) error {
	query := url.Values{}
	if c.Follow {
		query.Set("follow", "true")
	}
	if c.Tail != 0 {
		query.Set("tail", strconv.Itoa(c.Tail))
	}
	source, err := env.reader()
	if err != nil {
		return err
	}
	response, err := source.Do(env, http.MethodGet, jobPath(c.ID)+"/log", query, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if c.JSON {
		_, err := io.Copy(env.stdout, response.Body)
		return err
	}
	return c.print(bufio.NewWriter(env.stdout), bufio.NewReaderSize(response.Body, 64<<10))
}

func (c *logsCommand) print(out *bufio.Writer, in *bufio.Reader) error {
	for {
		// Flush before waiting, so that a followed line shows at once.
		if in.Buffered() == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		text, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		var line joblog.Line
		if err == nil {
			err = json.Unmarshal(text, &line)
		}
		if err != nil {
			return errors.Join(out.Flush(), fmt.Errorf("the log broke off: %w", err))
		}
		if c.Timestamps {
			_, _ = out.WriteString(localTime(line.TS) + " " + line.Stream + " ")
		}
		_, _ = out.WriteString(harmlessLines(line.Line) + "\n") // Flush reports a failure to write
	}
}
