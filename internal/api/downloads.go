package api

import (
	"net/http"

	"jobsd/internal/auth"
)

// Downloads returns the handlers of a job's log and of an input file, for the
// pages to serve under routes of their own, each with an {id}. They check no
// permission: the caller must.
func (a *API) Downloads() (log, file http.Handler) {
	return a.serve(route{needs: auth.Public, handle: a.getLog, readsQuery: true, streams: true}),
		a.serve(route{needs: auth.Public, handle: a.downloadFile, streams: true})
}
