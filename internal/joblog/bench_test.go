package joblog

import (
	"fmt"
	"testing"
	"time"
)

// typicalBody is just under 8 MiB of a chatty job's output.
func typicalBody() (body []byte) {
	for i := 0; len(body) < roomy-200; i++ {
		text := fmt.Sprintf("copied /srv/data/part-%06d.dat (%d bytes) in %d ms", i, i*37, i%900)
		body = (&Line{TS: now.Add(-time.Duration(i) * time.Microsecond), Stream: Stdout, Line: text}).appendTo(body)
	}
	return body
}

func BenchmarkAppend8MiB(b *testing.B) {
	dir, body := logsDir(b), typicalBody()
	for b.Loop() {
		lines, err := Parse(body, now)
		check(b, err)
		f := NewFile(dir, newKey())
		check(b, f.Append(Batch{Lines: lines}, masker, roomy, now))
		b.StopTimer()
		check(b, f.Remove())
		b.StartTimer()
	}
}

func BenchmarkTailOf8MiB(b *testing.B) {
	lines, err := Parse(typicalBody(), now)
	check(b, err)
	known := NewFile(logsDir(b), newKey())
	check(b, known.Append(Batch{Lines: lines}, masker, roomy, now))
	for name, open := range map[string]func() *File{
		"first": func() *File { return NewFile(known.fs, known.key) },
		"again": func() *File { return known },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				log, err := open().Snapshot()
				check(b, err)
				_, err = log.Tail(500)
				check(b, err)
				check(b, log.Close())
			}
		})
	}
}
