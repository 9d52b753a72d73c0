package main

import (
	"net/url"

	"jobsd/internal/job"
)

// filterFlags select jobs. The daemon checks their values, as it does the API's.
type filterFlags struct {
	Status []string `help:"Only these statuses, such as failed,interrupted."`
	Stream []string `help:"Only this stream; * is any text. May be repeated." sep:"none" placeholder:"NAME"`
	Worker string   `help:"Only this worker's jobs." placeholder:"NAME"`
	Label  []string `help:"Only jobs with this label. May be repeated." sep:"none" placeholder:"NAME=VALUE"`
	Search string   `help:"Only jobs that mention this text." short:"q" placeholder:"TEXT"`
	Since  string   `help:"Only jobs under way at or after a time, a date or an age such as 24h." placeholder:"TIME"`
	Until  string   `help:"Only jobs created by a time, a date or an age." placeholder:"TIME"`
}

func (f *filterFlags) query() url.Values {
	return url.Values{
		"status": f.Status, "stream": f.Stream, "label": f.Label,
		"worker": {f.Worker}, "q": {f.Search}, "since": {f.Since}, "until": {f.Until},
	}
}

// jobArgument names one job.
type jobArgument struct {
	ID job.ID `arg:"" help:"The job's id, such as job-000123, or just 123."`
}

func jobPath(id job.ID) string { return "/jobs/" + id.String() }
