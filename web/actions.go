package web

import (
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
)

func (s *site) pin(id job.ID) (jobstore.Written, error)    { return s.Store.Pin(id, true) }
func (s *site) unpin(id job.ID) (jobstore.Written, error)  { return s.Store.Pin(id, false) }
func (s *site) cancel(id job.ID) (jobstore.Written, error) { return s.Store.Cancel(id) }

// act makes a change to a job, and returns to its page.
func (s *site) act(change func(job.ID) (jobstore.Written, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := job.ParseID(chi.URLParam(r, "id"))
		if err != nil {
			s.show(noSuchPage)(w, r)
			return
		}
		if _, err := change(id); err != nil {
			s.show(func(v *visit) page { return s.refusal(v, id, err) })(w, r)
			return
		}
		s.redirect(w, r, jobPath(id))
	}
}

func (s *site) refusal(v *visit, id job.ID, err error) page {
	title := id.String() + " was not changed"
	if _, missing := v.Find(id); missing != nil {
		return v.missing(id, missing)
	}
	if conflict, ok := errors.AsType[*job.ConflictError](err); ok {
		return v.problem(http.StatusConflict, title, conflict.Error()+".")
	}
	if fault, ok := errors.AsType[*jobstore.UnavailableError](err); ok {
		return v.problem(http.StatusServiceUnavailable, title, fault.Error()+". Try again later.")
	}
	s.Log.Error("cannot change a job", "id", id, "error", err)
	return v.problem(http.StatusInternalServerError, title, "The daemon's log has the cause.")
}
