package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"jobsd/internal/client"
	"jobsd/internal/observe"
)

// process is the real binary, serving a directory.
type process struct {
	*exec.Cmd
	dir, config string
	client      *client.Client
}

// serve returns at the daemon's first reply.
func serve(dir, yaml string) *process {
	p := &process{dir: dir, config: filepath.Join(scratch, filepath.Base(dir)+".yaml"), client: client.Socket(client.PlaceOf(dir).Socket)}
	check(os.WriteFile(p.config, []byte(yaml), 0o600))
	p.Cmd = p.command("serve", "--config", p.config, "--listen", "127.0.0.1:0")
	check(p.Start())
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		if _, err := client.Get[observe.JobList](context.Background(), p.client, "/jobs", nil); err == nil {
			return p
		}
		require(time.Since(began) < 5*time.Minute, "the daemon starts")
	}
}

func (p *process) command(args ...string) *exec.Cmd {
	command := exec.Command(*binary, args...)
	command.Env = append(os.Environ(), "JOBSD_DIR="+p.dir)
	return command
}

func (p *process) call(method, path string, body io.Reader) {
	response := must(p.client.Do(context.Background(), method, path, nil, body))
	must(io.Copy(io.Discard, response.Body))
	check(response.Body.Close())
}

func (p *process) stop() {
	check(p.Process.Signal(syscall.SIGTERM))
	check(p.Wait())
}

// figure reads a number from a file that Linux keeps on the process.
func (p *process) figure(file, name string) int64 {
	text := must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.Process.Pid, file)))
	return must(strconv.ParseInt(string(regexp.MustCompile(`(?m)^` + name + `:\s*(\d+)`).FindSubmatch(text)[1]), 10, 64))
}

// plainJob is a job as a program without jobsd would decode it.
type plainJob struct {
	ID, Stream, Status, Type, Worker, Command, Error string

	ExitCode   int       `json:"exit_code"`
	CreatedAt  time.Time `json:"created_at"`
	StartedAt  time.Time `json:"started_at"`
	UpdatedAt  time.Time `json:"updated_at"`
	FinishedAt time.Time `json:"finished_at"`
	Progress   []struct {
		At      time.Time `json:"at"`
		Type    string    `json:"type"`
		Phase   string    `json:"phase"`
		Message string    `json:"message"`
	} `json:"progress"`
}

func compareStart() {
	dir := usual.stored()
	took := inTurns(func() time.Duration {
		var p *process
		defer func() { p.stop() }()
		return timed(func() { p = serve(dir, capped(large)) })
	}, func() time.Duration {
		text := must(os.ReadFile(filepath.Join(dir, "jobs.json")))
		var jobs []plainJob
		return timed(func() { require(json.Unmarshal(text, &jobs) == nil && len(jobs) == large, "the file decodes") })
	})
	versus("start to first reply, 100,000 jobs of 5 events", "`encoding/json` only decoding that file", took[0], took[1], 2, asTime)
}

func compareRun() {
	p := serve(newDir(), "")
	defer p.stop()
	curl := func(args ...string) []byte {
		return must(exec.Command("curl", append([]string{"-fsS", "--unix-socket", client.PlaceOf(p.dir).Socket}, args...)...).Output())
	}
	bare := func() { check(exec.Command("true").Run()) }
	took := inTurns(repeated(bare), repeated(func() { check(p.command("run", "--", "true").Run()) }), repeated(func() {
		var receipt observe.Receipt
		check(json.Unmarshal(curl("http://localhost/api/v1/jobs", "-d", `{"stream":"true"}`), &receipt))
		bare()
		curl("http://localhost/api/v1/jobs/"+receipt.ID.String(), "-X", http.MethodPatch, "-d", `{"status":"succeeded"}`)
	}))
	versus("`jobsd run -- true`, its overhead", "two `curl` calls to the same daemon", took[1]-took[0], took[2]-took[0], 2, asTime)

	output, line := filepath.Join(scratch, "output"), "2026-03-02T12:00:00Z INFO copied object 0123456789 of the bucket in 42 ms, attempt 1\n"
	check(os.WriteFile(output, []byte(strings.Repeat(line, 200_000_000/len(line))), 0o600))
	took = inTurns(func() time.Duration {
		return timed(func() { check(p.command("run", "--", "cat", output).Run()) })
	}, func() time.Duration {
		defer func() { check(os.Remove(output + ".copy")) }()
		return timed(func() { check(exec.Command("sh", "-c", `cat "$0" | tee "$0.copy"`, output).Run()) })
	})
	versus("`jobsd run` of a command that prints 200 MB", "the command piped through `tee` to a file", took[0], took[1], 0.5, asTime)
}

func measureMemory() {
	fmt.Println()
	row("History", "`jobs.json`", "Allowed", "Resident after the start", "After 2,000 jobs, 5 ms apart", "In a flood of 64 writers", "Written in 3 idle seconds")
	shapes := []shape{{1, 1, 0}, {10_000, 20, 0}, {10_000, 20, 5}, {large, 20, 0}, usual, {large, 10_000, 5}}
	if *million {
		shapes = append(shapes, shape{1_000_000, 20, 5})
	}
	for _, s := range shapes {
		p := serve(s.stored(), capped(s.jobs))
		time.Sleep(2 * time.Second)
		written := p.figure("io", "write_bytes")
		time.Sleep(3 * time.Second)
		written, idle := p.figure("io", "write_bytes")-written, p.figure("status", "VmRSS")<<10
		size := must(os.Stat(filepath.Join(p.dir, "jobs.json"))).Size()

		report := s.reports(time.Now())[s.jobs-1]
		connections := make([]*connection, writers)
		connections[0] = newConnection("unix", client.PlaceOf(p.dir).Socket, "")
		for range 2000 {
			connections[0].create(report)
			time.Sleep(5 * time.Millisecond)
		}
		steady := p.figure("status", "VmRSS") << 10
		for i := range connections {
			connections[i] = newConnection("unix", client.PlaceOf(p.dir).Socket, "")
		}
		together(writers, func(writer int) int {
			connections[writer].create(report)
			return 1
		})
		busy, allowed := p.figure("status", "VmRSS")<<10, 30<<20+size*5/2
		p.stop()
		check(os.RemoveAll(p.dir))
		row(fmt.Sprintf("%s jobs of %d events in %s streams", humanize.Comma(int64(s.jobs)), s.events, humanize.Comma(int64(s.streams))),
			asSize(size), asSize(allowed), asSize(idle)+missed(idle > allowed), asSize(steady)+missed(steady > allowed), asSize(busy)+missed(busy > allowed), asSize(written))
	}
}

func asSize(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
