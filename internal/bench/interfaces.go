package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/socket"
)

// use is one thing that a user does with a daemon whose middle job is id.
type use struct {
	name string
	work func(p *process, id string)
}

func fetching(path string) use {
	return use{"`GET " + path + "`", func(p *process, id string) {
		transport := &http.Transport{DisableCompression: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return socket.Dial(ctx, client.PlaceOf(p.dir).Socket)
		}}
		defer transport.CloseIdleConnections()
		response := must((&http.Client{Transport: transport}).Get("http://localhost" + strings.Replace(path, "ID", id, 1)))
		must(io.Copy(io.Discard, response.Body))
		require(response.Body.Close() == nil && response.StatusCode == http.StatusOK, path)
	}}
}

func running(args string) use {
	return use{"`jobsd " + args + "`", func(p *process, id string) {
		command := p.command(strings.Fields(strings.Replace(args, "ID", id, 1))...)
		// Some streams of the history are failing.
		if err := command.Run(); args != "status" {
			check(err)
		}
	}}
}

// measureInterfaces times the other routes, pages and commands of the real binary.
func measureInterfaces() {
	shapes := []shape{{1000, 20, 5}, usual, {large, 10_000, 5}}
	var daemons []*process
	for _, s := range shapes {
		p := serve(s.stored(), capped(s.jobs))
		defer p.stop()
		daemons = append(daemons, p)
		p.call(http.MethodPost, "/jobs/"+job.ID(s.jobs/2).String()+"/log", strings.NewReader(strings.Repeat(`{"line":"copied one more object"}`+"\n", 10_000)))
		check(os.WriteFile(filepath.Join(p.dir, "export.jsonl"), must(p.command("export").Output()), 0o600))
	}
	fmt.Println()
	row("Work", "1,000 jobs", "100,000", "100,000 in 10,000 streams")
	show := func(name string, side func(i int, p *process) turn) {
		var sides []turn
		for i, p := range daemons {
			sides = append(sides, side(i, p))
		}
		cells := []string{name}
		for _, took := range inTurns(sides...) {
			cells = append(cells, asTime(took))
		}
		row(cells...)
	}
	for _, u := range []use{
		fetching("/api/v1/jobs"), fetching("/api/v1/jobs?q=no-such-text"), fetching("/api/v1/streams?state=overdue"), fetching("/api/v1/workers"),
		fetching("/api/v1/jobs/ID/log?follow=true"), fetching("/metrics"),
		fetching("/"), fetching("/jobs"), fetching("/jobs?q=gateway"), fetching("/jobs/ID"), fetching("/streams"), fetching("/workers"),
		fetching("/retention"), fetching("/retention/preview?ttl.succeeded=24h"),
		running("ls"), running("show ID"), running("logs ID"), running("status"), running("streams"),
		running("export"), running("plan --json"), running("check"), running("backup -"),
	} {
		show(u.name, func(i int, p *process) turn { return repeated(func() { u.work(p, job.ID(shapes[i].jobs/2).String()) }) })
	}
	show("`jobsd import` of that export", func(i int, p *process) turn {
		return func() time.Duration {
			empty := serve(newDir(), capped(shapes[i].jobs))
			defer func() { check(os.RemoveAll(empty.dir)) }()
			defer empty.stop()
			return timed(func() { check(empty.command("import", filepath.Join(p.dir, "export.jsonl")).Run()) })
		}
	})
}
