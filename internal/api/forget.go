package api

import (
	"net/http"

	"jobsd/internal/observe"
)

func (a *API) forgetJob(w http.ResponseWriter, r *http.Request) error {
	id, err := jobID(r)
	if err != nil {
		return err
	}
	if err := a.Store.Forget(id); err != nil {
		return err
	}
	return a.finishForgetting(w, r, 1)
}

func (a *API) forgetStream(w http.ResponseWriter, r *http.Request) error {
	params := observe.ReadParams(r.URL.RawQuery, "name")
	name := params.One("name")
	if name == "" {
		params.Refuse("name", "is required")
	}
	if err := params.Err(); err != nil {
		return err
	}
	count, err := a.Store.ForgetStream(name)
	if err != nil {
		return err
	}
	return a.finishForgetting(w, r, count)
}

func (a *API) finishForgetting(w http.ResponseWriter, r *http.Request, count int) error {
	if err := a.Keeper.DeleteNow(r.Context()); err != nil {
		return err
	}
	// Noting a log's deletion is a commit too, and a forget leaves the journal empty.
	if err := a.Store.Checkpoint(); err != nil {
		return err
	}
	setAside, err := a.Store.SetAsideFiles()
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, observe.Forgotten{Forgotten: count, SetAside: setAside})
}
