// Package api is the JSON API.
package api

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/auth"
	"jobsd/internal/observe"
)

// Prefix is the path of the API.
const Prefix = "/api/v1"

// API serves one directory.
type API struct {
	observe.Observer
	// Gate may be nil where there is no TCP listener to sign in to.
	Gate    *auth.Gate
	Metrics http.Handler
	Log     *slog.Logger
}

// route is one method and path, with what it takes to use it.
type route struct {
	method, pattern string
	needs           auth.Permission
	// handle returns an error instead of replying with one.
	handle func(http.ResponseWriter, *http.Request) error
	// readsQuery says that handle checks the query itself; any other route refuses one.
	readsQuery bool
	// streams says that the request or the reply may take as long as it keeps moving.
	streams bool
}

func (a *API) routes() []route {
	routes := []route{
		{method: http.MethodPost, pattern: "/jobs", needs: auth.ToReport, handle: a.createJob},
		{method: http.MethodPost, pattern: "/jobs/batch", needs: auth.ToReport, handle: a.createBatch, streams: true},
		{method: http.MethodPatch, pattern: "/jobs/{id}", needs: auth.ToReport, handle: a.updateJob},
		{method: http.MethodPost, pattern: "/jobs/{id}/events", needs: auth.ToReport, handle: a.addEvent},
		{method: http.MethodPost, pattern: "/jobs/{id}/heartbeat", needs: auth.ToReport, handle: a.jobHeartbeat},
		{method: http.MethodPost, pattern: "/workers/{name}/heartbeat", needs: auth.ToReport, handle: a.workerHeartbeat},

		{method: http.MethodGet, pattern: "/jobs", needs: auth.ToRead, handle: a.listJobs, readsQuery: true},
		{method: http.MethodGet, pattern: "/jobs/{id}", needs: auth.ToRead, handle: a.getJob},
		{method: http.MethodGet, pattern: "/retention", needs: auth.ToRead, handle: a.getRetention},
		{method: http.MethodGet, pattern: "/streams", needs: auth.ToRead, handle: a.listStreams, readsQuery: true},
		{method: http.MethodGet, pattern: "/workers", needs: auth.ToRead, handle: a.listWorkers, readsQuery: true},
		{method: http.MethodGet, pattern: "/export", needs: auth.ToRead, handle: a.exportJobs, readsQuery: true, streams: true},
		{method: http.MethodGet, pattern: "/openapi.yaml", needs: auth.ToRead, handle: serveDescription},
		{method: http.MethodPost, pattern: "/sign-in-links", needs: auth.ToRead, handle: a.createSignInLink},

		{method: http.MethodPut, pattern: "/jobs/{id}/pin", needs: auth.ToAdminister, handle: a.pin(true)},
		{method: http.MethodDelete, pattern: "/jobs/{id}/pin", needs: auth.ToAdminister, handle: a.pin(false)},
		{method: http.MethodPost, pattern: "/import", needs: auth.ToAdminister, handle: a.importJobs, streams: true},
		{method: http.MethodDelete, pattern: "/jobs/{id}", needs: auth.ToDelete, handle: a.forgetJob},
		{method: http.MethodDelete, pattern: "/streams", needs: auth.ToDelete, handle: a.forgetStream, readsQuery: true},
	}
	return append(append(routes, a.logRoutes()...), a.fileRoutes()...)
}

// Mount adds the API, /healthz and /metrics to a router.
func (a *API) Mount(router chi.Router) {
	router.Route(Prefix, func(api chi.Router) {
		for _, route := range a.routes() {
			api.Method(route.method, route.pattern, a.serve(route))
		}
		api.NotFound(func(w http.ResponseWriter, _ *http.Request) {
			observe.NewProblem(http.StatusNotFound, "route_not_found", "no such route: "+Prefix+"/openapi.yaml lists them").Write(w)
		})
		api.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) { methodNotAllowed(w, r, api) })
	})
	health := a.serve(route{needs: auth.Public, handle: a.health, readsQuery: true})
	router.Method(http.MethodGet, "/healthz", health)
	router.Method(http.MethodHead, "/healthz", health)
	router.Method(http.MethodGet, "/metrics", a.serve(route{needs: auth.ToScrape, handle: a.scrape}))
}

func (a *API) serve(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
		err := authorize(auth.IdentityOf(r), route.needs)
		if err == nil && !route.readsQuery {
			err = observe.ReadParams(r.URL.RawQuery).Err()
		}
		if err == nil {
			if route.streams {
				paced, request := pace(w, r)
				defer paced.renew() // the server has the end of the reply still to write
				w, r = paced, request
			}
			err = route.handle(w, r)
		}
		if err != nil {
			a.problemFor(r, err).Write(w)
		}
	})
}

var noStore, noSniff = []string{"no-store"}, []string{"nosniff"}

func authorize(id auth.Identity, needs auth.Permission) error {
	switch {
	case needs == auth.Public:
		return nil
	case id.Role == "" || id.Session:
		return observe.NewProblem(http.StatusUnauthorized, "unauthorized",
			"send a valid token as \"Authorization: Bearer TOKEN\"; `jobsd token create` makes one")
	case id.May(needs):
		return nil
	case needs == auth.ToDelete:
		return observe.NewProblem(http.StatusForbidden, "socket_only", "this works only on the socket in the daemon's directory")
	default:
		return observe.NewProblem(http.StatusForbidden, "forbidden", "the role "+string(id.Role)+" may not do this")
	}
}

func methodNotAllowed(w http.ResponseWriter, r *http.Request, api chi.Router) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if api.Match(chi.NewRouteContext(), method, chi.RouteContext(r.Context()).RoutePath) {
			allowed = append(allowed, method)
		}
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	observe.NewProblem(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+methods).Write(w)
}
