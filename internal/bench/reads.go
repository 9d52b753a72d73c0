package main

import (
	"bytes"
	"time"

	"github.com/benbjohnson/clock"
)

func compareReads() {
	d, s := usual.filled(clock.New()), newSQLiteHistory(false)
	defer d.close()
	defer s.close()
	s.fill(usual.reports(time.Now()))

	took := inTurns(repeated(d.get("/api/v1/jobs?status=failed&stream="+streamName(7))), repeated(func() {
		var page []byte
		check(s.page.QueryRow(streamName(7), "failed").Scan(&page))
		require(bytes.Count(page, []byte("{")) == 50, "the page is full")
	}))
	versus("a filtered page of 50 as JSON, 100,000 jobs", "SQLite", took[0], took[1], 2, asTime)

	took = inTurns(repeated(d.get("/api/v1/retention")), repeated(func() {
		rows, total := must(s.by.Query()), 0
		for rows.Next() {
			var status string
			var count int
			check(rows.Scan(&status, &count))
			total += count
		}
		require(rows.Err() == nil && total == large, "the counts add up")
	}))
	versus("the whole observation, 100,000 jobs", "SQLite's counts by status", took[0], took[1], 100, asTime)
}
