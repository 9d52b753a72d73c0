package api

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"jobsd/internal/auth"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/observe"
)

// The limits on requests that carry many jobs. Each is one commit.
const (
	MaxBatchJobs   = 100_000
	MaxBatchBytes  = 64 << 20
	MaxImportJobs  = 2_000_000
	MaxImportBytes = 2<<30 + 256<<20
)

// commitList reads a body of JSON Lines, or one array, and commits all of it or none.
func commitList[T any](w http.ResponseWriter, r *http.Request, maxJobs int, maxBytes int64,
	parse func([]byte) (T, error), commit func([]T) ([]jobstore.Written, error),
) ([]jobstore.Written, error) {
	body, err := readBody(w, r, maxBytes)
	if err != nil {
		return nil, err
	}
	jobs, lineOf, err := snapshot.ReadList(body, maxJobs, parse)
	if errors.Is(err, snapshot.ErrTooMany) {
		return nil, observe.NewProblem(http.StatusRequestEntityTooLarge, "too_many_jobs", fmt.Sprintf("one request may carry at most %d jobs", maxJobs))
	} else if err != nil {
		return nil, err
	}
	if len(jobs) == 0 { // as a failed export leaves
		return nil, job.Invalid("", "it holds no jobs: give one JSON object on each line")
	}
	written, err := commit(jobs)
	if item, ok := errors.AsType[*jobstore.ItemError](err); ok {
		return nil, &lineError{line: lineOf(item.Index), err: item.Err}
	}
	return written, err
}

func (a *API) createBatch(w http.ResponseWriter, r *http.Request) error {
	written, err := commitList(w, r, MaxBatchJobs, MaxBatchBytes, job.Decode[job.Report], func(reports []job.Report) ([]jobstore.Written, error) {
		return a.Store.CreateAll(reports, auth.IdentityOf(r).Owner)
	})
	if err != nil {
		return err
	}
	batch, status := observe.Batch{Jobs: make([]observe.Receipt, len(written))}, http.StatusOK
	for i, one := range written {
		if batch.Jobs[i] = (observe.Receipt{ID: one.ID, Status: one.Status}); one.Created {
			status = http.StatusCreated
		}
	}
	return reply(w, status, batch)
}

func (a *API) importJobs(w http.ResponseWriter, r *http.Request) error {
	masker, now := a.Store.View().Masker, a.Store.Now()
	parse := func(text []byte) (job.Job, error) { return job.ParseForeign(text, masker, now) }
	written, err := commitList(w, r, MaxImportJobs, MaxImportBytes, parse, a.Store.Import)
	if err != nil {
		return err
	}
	var result observe.Imported
	for _, one := range written {
		if !one.Created {
			result.Skipped++
		} else if result.Imported++; one.View.Job(one.ID) == nil {
			result.Pruned++
		}
	}
	return reply(w, http.StatusOK, result)
}

func (a *API) exportJobs(w http.ResponseWriter, r *http.Request) error {
	params := observe.ReadParams(r.URL.RawQuery, observe.FilterParams...)
	filter := params.Filter(a.Store.Now())
	if err := params.Err(); err != nil {
		return err
	}
	jobs := slices.SortedFunc(a.Store.View().Matching(filter), job.CompareID)
	w.Header().Set("Content-Type", "application/x-ndjson")
	out := bufio.NewWriterSize(w, 256<<10)
	for _, record := range jobs {
		_, _ = out.Write(record.Line())
		if out.WriteByte('\n') != nil {
			break
		}
	}
	_ = out.Flush() // a client that has left needs no answer
	return nil
}
