package runner

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/redact"
	"jobsd/internal/runner/spool"
)

const (
	defaultLease = 90 * time.Second
	// maxWarnings keeps a report small, however many flags are wrong.
	maxWarnings = 20
)

// description is what the flags say of a run. Nothing in them may stop the
// command, so what is wrong with them becomes a warning on the job.
type description struct {
	report  job.Report
	timeout time.Duration
	inputs  []*spool.Input
}

func describe(o *Options) *description {
	d := &description{report: job.Report{Key: rand.Text(), Command: job.Command{Args: o.Command}}}
	host, _ := os.Hostname() // it is "" then
	d.report.Stream = d.name("--stream", cmp.Or(o.Stream, defaultStream(o.Command[0])))
	d.report.Worker = d.name("--worker", cmp.Or(o.Worker, host, "unknown"))
	d.report.Status = job.Running
	d.report.Lease = new(job.Duration(d.duration("--lease", o.Lease, job.MinLease, defaultLease)))
	if o.Timeout != "0" {
		d.timeout = d.duration("--timeout", o.Timeout, time.Millisecond, 0)
	}
	for _, label := range o.Labels {
		d.label(label)
	}
	d.openInputs(o.Inputs)
	return d
}

// defaultStream masks the command's name, because a stream's is stored as it is,
// and what stands first on a crontab line may be PASSWORD=x.
func defaultStream(command string) string { return filepath.Base(builtIn.Text(command)) }

func (d *description) note(event job.Event) {
	if len(d.report.Progress) < maxWarnings {
		event.At = time.Now()
		d.report.Progress = append(d.report.Progress, event)
	}
}

func (d *description) name(flag, given string) string {
	if err := job.CheckName(flag, given); err != nil {
		d.note(spool.Warning(err.Error()))
	}
	return validName(given)
}

// validName is the nearest name that jobsd accepts.
func validName(given string) string {
	name := strings.Map(func(r rune) rune {
		if job.CheckName("", string(r)) != nil {
			return '?'
		}
		return r
	}, given)
	return strings.ToValidUTF8(name[:min(len(name), job.MaxNameBytes)], "")
}

func (d *description) duration(flag, given string, least, otherwise time.Duration) time.Duration {
	if given == "" {
		return otherwise
	}
	span, err := job.ParseDuration(given)
	if err == nil && (span < least || span > job.MaxLease) {
		err = fmt.Errorf("it must be from %s to %s", job.Duration(least), job.Duration(job.MaxLease))
	}
	if err != nil {
		d.note(spool.Warning(fmt.Sprintf("%s is ignored: %v", flag, err)))
		return otherwise
	}
	return span
}

func (d *description) label(given string) {
	name, value, paired := strings.Cut(given, "=")
	_, err := job.Change{Labels: map[string]*string{name: nil}}.Clean(builtIn)
	if !paired {
		err = fmt.Errorf("%.40q is not NAME=VALUE", builtIn.Text(given))
	} else if len(d.report.Labels) == job.MaxLabels {
		err = fmt.Errorf("a job has at most %d", job.MaxLabels)
	}
	if err != nil {
		d.note(spool.Warning(fmt.Sprintf("a --label is ignored: %v", err)))
		return
	}
	if d.report.Labels == nil {
		d.report.Labels = make(map[string]*string)
	}
	d.report.Labels[name] = &value
}

// builtIn masks what is sent to a daemon, which then applies its own configuration.
var builtIn = redact.New(redact.Options{})
