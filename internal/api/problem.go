package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/auth"
	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

// lineError places an error on a line of the request's body.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

// problemFor is how an error is shown to whoever sent a request. What it does
// not know is logged and not shown, since it may name a path.
func (a *API) problemFor(r *http.Request, err error) *observe.Problem {
	p := knownProblem(err, auth.IdentityOf(r))
	if p == nil {
		if r.Context().Err() == nil {
			a.Log.Error("cannot serve a request", "route", r.Method+" "+chi.RouteContext(r.Context()).RoutePattern(), "error", err)
		}
		return observe.NewProblem(http.StatusInternalServerError, "internal_error", "jobsd could not serve this request: "+disk.Cause(err))
	}
	if at, ok := errors.AsType[*lineError](err); ok {
		p.Line, p.Detail = at.line, fmt.Sprintf("line %d: %s", at.line, p.Detail)
	}
	return p
}

func knownProblem(err error, asker auth.Identity) *observe.Problem {
	if p, ok := errors.AsType[*observe.Problem](err); ok {
		return p
	}
	if p := requestProblem(err); p != nil {
		return p
	}
	if gone, ok := errors.AsType[*jobstore.GoneError](err); ok {
		p := observe.NewProblem(http.StatusGone, "job_not_retained", gone.Error())
		if asker.May(auth.ToRead) {
			p.Detail, p.Reason, p.Job = observe.WhyGone(gone), observe.GoneReason(gone), gone.Tombstone
		}
		return p
	}
	if e, ok := errors.AsType[*jobstore.NotFoundError](err); ok {
		return observe.NewProblem(http.StatusNotFound, "job_not_found", e.Error())
	}
	if e, ok := errors.AsType[*job.ConflictError](err); ok {
		return observe.NewProblem(http.StatusConflict, "job_finished", e.Error())
	}
	if e, ok := errors.AsType[*jobstore.UnavailableError](err); ok {
		return observe.NewProblem(http.StatusServiceUnavailable, "store_unavailable", e.Error())
	}
	if e, ok := errors.AsType[*jobstore.LimitError](err); ok {
		return observe.NewProblem(http.StatusTooManyRequests, e.Key+"_reached", e.Error())
	}
	if e, ok := errors.AsType[*jobstore.InputError](err); ok {
		p := observe.NewProblem(http.StatusConflict, "input_unavailable", e.Error())
		p.Field, p.Input = "inputs", fmt.Sprintf("%.70s", e.ID)
		return p
	}
	switch {
	case errors.Is(err, jobstore.ErrNotOwner):
		return observe.NewProblem(http.StatusForbidden, "not_owner", jobstore.ErrNotOwner.Error())
	case errors.Is(err, jobstore.ErrStreamNotFound):
		return observe.NewProblem(http.StatusNotFound, "stream_not_found", err.Error())
	case errors.Is(err, jobstore.ErrStillActive):
		return observe.NewProblem(http.StatusConflict, "job_active", err.Error())
	}
	return nil
}

// requestProblem covers requests that are wrong whatever the history holds.
func requestProblem(err error) *observe.Problem {
	invalid := func(field, detail string) *observe.Problem {
		p := observe.NewProblem(http.StatusBadRequest, "invalid_request", detail)
		p.Field = field
		return p
	}
	if e, ok := errors.AsType[*job.InvalidError](err); ok {
		if _, placed := errors.AsType[*lineError](err); placed {
			err = errors.Unwrap(err)
		}
		return invalid(e.Field, err.Error())
	}
	if e, ok := errors.AsType[observe.QueryError](err); ok {
		return invalid(e[0].Field, e.Error())
	}
	if e, ok := errors.AsType[*snapshot.TextError](err); ok {
		p := invalid("", e.Error())
		p.Line = e.Line
		return p
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return observe.NewProblem(http.StatusRequestEntityTooLarge, "body_too_large", "the body may be at most "+prune.FormatSize(e.Limit))
	}
	return nil
}
