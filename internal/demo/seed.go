package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/benbjohnson/clock"

	"jobsd/internal/daemon"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
)

// step is how much of the past one batch reports.
const step = 6 * time.Hour

// run is one made-up run.
type run struct {
	report job.Report
	// output is left out for the many old successes, which nobody will open.
	output []joblog.Line
}

// Seed lives through the weeks before now in an empty directory, so that jobs
// have expired when they would have.
func Seed(ctx context.Context, dir string, now time.Time) (err error) {
	then := clock.NewMock()
	then.Set(now.Add(-past))
	d, err := daemon.Start(daemon.Options{Dir: dir, Config: Config(), Clock: then, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	api := newReporter(d)
	defer func() {
		api.Close()
		err = errors.Join(err, d.Close())
	}()

	pinned := false
	for runs := madeUpRuns(now); len(runs) > 0; {
		then.Add(step)
		due := slices.IndexFunc(runs, func(r run) bool { return r.report.FinishedAt.After(then.Now()) })
		if due < 0 {
			due = len(runs)
		}
		reports := make([]job.Report, due)
		for i := range reports {
			reports[i] = runs[i].report
		}
		written, err := d.Store.CreateAll(reports, 0)
		for i, w := range written {
			if err == nil && runs[i].output != nil {
				err = api.log(ctx, w.ID, runs[i].output...)
			}
			if err == nil && !pinned && w.Status == job.Failed {
				_, err = d.Store.Pin(w.ID, true)
				pinned = true
			}
		}
		if err != nil {
			return err
		}
		runs = runs[due:]
	}
	return nil
}

func madeUpRuns(now time.Time) (runs []run) {
	dice := rand.New(rand.NewPCG(7, 420))
	for i := range routines {
		r := &routines[i]
		for back, ago := 0, r.lastRun; ago < past-r.takes*2; back, ago = back+1, ago+r.every {
			wrong := back < r.failing || back > r.failing && dice.IntN(r.flaky) == 0
			took := time.Duration(float64(r.takes) * (0.75 + dice.Float64()/2)).Round(time.Millisecond)
			one := r.run(now.Add(-ago-took).Truncate(time.Second), took, wrong)
			if back > 5 && (!wrong || ago > 14*day && r.every < day) {
				one.output = nil
			}
			runs = append(runs, one)
		}
	}
	slices.SortFunc(runs, func(a, b run) int { return a.report.FinishedAt.Compare(b.report.FinishedAt) })
	return runs
}

func (r *routine) run(start time.Time, took time.Duration, wrong bool) run {
	one := run{report: r.start()}
	report, phases := &one.report, r.phases
	report.Status, report.ExitCode = job.Succeeded, new(0)
	if wrong {
		phases, took = phases[:(len(phases)+1)/2], took/2
		report.Status, report.ExitCode, report.Error, report.ErrorClass = r.mishap, nil, &r.problem, &r.errorClass
		if r.mishap == job.Failed {
			report.ExitCode = &r.exitCode
		}
	}
	report.StartedAt, report.FinishedAt, report.Completed = start, start.Add(took), new(int64(len(phases)))
	for i := range phases {
		event, line := r.progress(i, start.Add(took*time.Duration(i)/time.Duration(len(phases))))
		report.Progress, one.output = append(report.Progress, event), append(one.output, line)
	}
	if wrong && r.problem != "" {
		one.output = append(one.output, joblog.Line{TS: report.FinishedAt, Stream: "stderr", Line: r.problem})
	}
	return one
}

func (r *routine) start() job.Report {
	return job.Report{
		Stream: r.stream, Command: job.Command{Line: r.command},
		Change: job.Change{Worker: r.worker, Steps: new(int64(len(r.phases))), Labels: map[string]*string{"env": new("production")}},
	}
}

func (r *routine) progress(phase int, at time.Time) (job.Event, joblog.Line) {
	return job.Event{At: at, Type: "step", Message: r.phases[phase]},
		joblog.Line{TS: at, Stream: "stdout", Line: fmt.Sprintf("[%d/%d] %s", phase+1, len(r.phases), r.phases[phase])}
}
