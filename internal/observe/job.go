package observe

import (
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/prune"
)

// Job is the JSON that AppendJob writes, for those who read it.
type Job struct {
	job.Job
	Retention struct {
		prune.Verdict
		// Explanation is left out of lists.
		Explanation string `json:"explanation,omitzero"`
	} `json:"retention"`
}

// Receipt is all that a reporter is told of a job.
type Receipt struct {
	ID     job.ID     `json:"id"`
	Status job.Status `json:"status"`
}

// AppendJob appends a job's JSON with its retention: whole, or as lists show
// it, without events and explanation. It builds on the stored line, so a page
// of jobs costs little more than copying it.
func AppendJob(b []byte, v *jobstore.View, r *job.Record, whole bool) []byte {
	var events job.Events
	if whole {
		events = r.Events()
	}
	b = r.AppendWith(b, events)

	verdict, explanation := v.Verdict(r), ""
	if whole {
		// The commit that finishes a job may also remove it.
		if _, err := v.Find(r.ID); err == nil {
			explanation = WhyKept(v, r)
		} else if gone, ok := errors.AsType[*jobstore.GoneError](err); ok {
			verdict, explanation = prune.Verdict{Reason: GoneReason(gone)}, WhyGone(gone)
		}
	}
	b = append(b[:len(b)-len("}")], `,"retention":{"reason":"`...)
	b = append(append(b, verdict.Reason...), '"')
	if verdict.ExpiresAt != 0 {
		b = appendTime(append(b, `,"expires_at":`...), verdict.ExpiresAt)
	}
	if explanation != "" {
		b, _ = jsontext.AppendQuote(append(b, `,"explanation":`...), explanation) // it is valid UTF-8
	}
	return append(b, "}}"...)
}

// GoneReason is why a job was removed, as far as that is still known.
func GoneReason(gone *jobstore.GoneError) prune.Reason {
	if gone.Tombstone == nil {
		return prune.Unknown
	}
	return gone.Tombstone.Reason
}

// Pruned says that jobs which could have matched a filter were removed.
type Pruned struct {
	Count            int         `json:"count"`
	NewestFinishedAt job.Instant `json:"newest_finished_at"`
}

// JobPage is one page of a list of jobs.
type JobPage struct {
	Jobs []*job.Record
	// NextCursor is empty on the last page.
	NextCursor string
	Pruned     *Pruned
}

// JobList is the JSON that AppendJobPage writes, for those who read it.
type JobList struct {
	Jobs       []Job   `json:"jobs"`
	NextCursor *string `json:"next_cursor"`
	Pruned     *Pruned `json:"pruned"`
}

// ListJobs returns a page of matching jobs, newest first.
func ListJobs(v *jobstore.View, q JobQuery) JobPage {
	jobs, more := v.List(q.Filter, q.Cursor, q.Limit)
	return pageOf(v, q, jobs, more)
}

// SurveyJobs is ListJobs, and how many jobs match with each status, whatever statuses the query names.
func SurveyJobs(v *jobstore.View, q JobQuery) (JobPage, job.ByStatus[int]) {
	jobs, more, counts := v.Survey(q.Filter, q.Cursor, q.Limit)
	return pageOf(v, q, jobs, more), counts
}

func pageOf(v *jobstore.View, q JobQuery, jobs []*job.Record, more bool) JobPage {
	page := JobPage{Jobs: jobs}
	if more {
		page.NextCursor = jobCursor(jobs[len(jobs)-1])
	}
	if count, newest := v.Pruned(q.Filter); count > 0 {
		page.Pruned = &Pruned{Count: count, NewestFinishedAt: newest}
	}
	return page
}

// AppendJobPage appends a page's JSON.
func AppendJobPage(b []byte, v *jobstore.View, page JobPage) []byte {
	b = append(b, `{"jobs":[`...)
	for i, r := range page.Jobs {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendJob(b, v, r, false)
	}
	if b = append(b, `],"next_cursor":`...); page.NextCursor == "" {
		b = append(b, "null"...)
	} else {
		b = strconv.AppendQuote(b, page.NextCursor)
	}
	if page.Pruned == nil {
		return append(b, `,"pruned":null}`...)
	}
	b = strconv.AppendInt(append(b, `,"pruned":{"count":`...), int64(page.Pruned.Count), 10)
	return append(appendTime(append(b, `,"newest_finished_at":`...), page.Pruned.NewestFinishedAt), "}}"...)
}

func appendTime(b []byte, at job.Instant) []byte {
	return append(at.Time().AppendFormat(append(b, '"'), time.RFC3339Nano), '"')
}

// LogLimitHeader gives max_job_log_bytes in the reply to a create: a reporter need send no more output than that.
const LogLimitHeader = "Jobsd-Max-Log-Bytes"
