package api

import (
	_ "embed" // the description is part of the binary
	"net/http"

	"jobsd/internal/auth"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

// Description is the API in OpenAPI.
//
//go:embed openapi.yaml
var Description []byte

func serveDescription(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(Description) // a client that has left needs no answer
	return nil
}

func (a *API) health(w http.ResponseWriter, _ *http.Request) error {
	if fault := a.Store.Health(); fault != nil {
		return fault
	}
	return reply(w, http.StatusOK, observe.Health{Status: "ok"})
}

func (a *API) scrape(w http.ResponseWriter, r *http.Request) error {
	a.Metrics.ServeHTTP(w, r)
	return nil
}

func (a *API) createSignInLink(w http.ResponseWriter, r *http.Request) error {
	if a.Gate == nil {
		return jobstore.ErrReadOnly
	}
	link, err := a.Gate.NewLink(auth.IdentityOf(r))
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, link)
}
