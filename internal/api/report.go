package api

import (
	"net/http"
	"strconv"

	"jobsd/internal/auth"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

func (a *API) createJob(w http.ResponseWriter, r *http.Request) error {
	report, err := readJSON[job.Report](w, r)
	if err != nil {
		return err
	}
	written, err := a.Store.Create(report, auth.IdentityOf(r).Owner)
	if err != nil {
		return err
	}
	w.Header()[observe.LogLimitHeader] = []string{strconv.FormatInt(written.View.Policy.MaxJobLogBytes, 10)}
	if written.Created {
		return replyWritten(w, r, http.StatusCreated, written, true)
	}
	return replyWritten(w, r, http.StatusOK, written, true)
}

func (a *API) updateJob(w http.ResponseWriter, r *http.Request) error {
	return write(w, r, true, a.Store.Update)
}

func (a *API) addEvent(w http.ResponseWriter, r *http.Request) error {
	return write(w, r, false, a.Store.AddEvent)
}

func (a *API) jobHeartbeat(w http.ResponseWriter, r *http.Request) error {
	return write(w, r, false, func(id job.ID, _ struct{}, owner job.Owner) (jobstore.Written, error) {
		return a.Store.Heartbeat(id, owner)
	})
}

func (a *API) pin(pinned bool) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		return write(w, r, true, func(id job.ID, _ struct{}, _ job.Owner) (jobstore.Written, error) {
			return a.Store.Pin(id, pinned)
		})
	}
}

// write commits a request's body to the job in its path.
func write[Body any](w http.ResponseWriter, r *http.Request, whole bool, commit func(job.ID, Body, job.Owner) (jobstore.Written, error)) error {
	id, err := jobID(r)
	if err != nil {
		return err
	}
	body, err := readJSON[Body](w, r)
	if err != nil {
		return err
	}
	written, err := commit(id, body, auth.IdentityOf(r).Owner)
	if err != nil {
		return err
	}
	return replyWritten(w, r, http.StatusOK, written, whole)
}

// replyWritten sends a job, whole or without its events, or only a receipt to one who may not read.
func replyWritten(w http.ResponseWriter, r *http.Request, status int, written jobstore.Written, whole bool) error {
	if !auth.IdentityOf(r).May(auth.ToRead) {
		return reply(w, status, observe.Receipt{ID: written.ID, Status: written.Status})
	}
	return replyWith(w, status, func(b []byte) []byte { return observe.AppendJob(b, written.View, written.Record, whole) })
}

func (a *API) workerHeartbeat(w http.ResponseWriter, r *http.Request) error {
	if _, err := readJSON[struct{}](w, r); err != nil {
		return err
	}
	name := pathValue(r, "name")
	if _, err := a.Store.WorkerHeartbeat(name); err != nil {
		return err
	}
	return reply(w, http.StatusOK, struct {
		Name  string              `json:"name"`
		State observe.WorkerState `json:"state"`
	}{name, observe.WorkerActive})
}
