package api

import (
	"net/http"

	"jobsd/internal/observe"
)

func (a *API) getJob(w http.ResponseWriter, r *http.Request) error {
	id, err := jobID(r)
	if err != nil {
		return err
	}
	view := a.Store.View()
	record, err := view.Find(id)
	if err != nil {
		return err
	}
	return replyWith(w, http.StatusOK, func(b []byte) []byte { return observe.AppendJob(b, view, record, true) })
}

func (a *API) listJobs(w http.ResponseWriter, r *http.Request) error {
	query, err := observe.ParseJobQuery(r.URL.RawQuery, a.Store.Now())
	if err != nil {
		return err
	}
	view := a.Store.View()
	page := observe.ListJobs(view, query)
	return replyWith(w, http.StatusOK, func(b []byte) []byte { return observe.AppendJobPage(b, view, page) })
}

func (a *API) getRetention(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, a.Look().Observation())
}

func (a *API) listStreams(w http.ResponseWriter, r *http.Request) error {
	query, err := observe.ParseStreamQuery(r.URL.RawQuery)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, a.Look().ListStreams(query))
}

func (a *API) listWorkers(w http.ResponseWriter, r *http.Request) error {
	query, err := observe.ParseWorkerQuery(r.URL.RawQuery)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, a.Look().ListWorkers(query))
}
