// Package web is the admin pages. Each is whole HTML that works without
// script; the script only refreshes it in place and shows local times.
package web

import (
	"compress/gzip"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"jobsd/internal/api"
	"jobsd/internal/auth"
	"jobsd/internal/observe"
)

// Options is what the pages show and who may see them.
type Options struct {
	observe.Observer
	Gate *auth.Gate
	Log  *slog.Logger
}

// site serves the pages.
type site struct {
	Options
	// planning lets one preview run at a time, since each builds an index of every job.
	planning sync.Mutex
}

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Mount adds the pages to a router.
func Mount(router chi.Router, o Options) {
	s := &site{Options: o}
	// An open page is fetched again every few seconds, often through a tunnel.
	compress := middleware.Compress(gzip.BestSpeed, "text/html", "text/css", "text/javascript")
	get := func(pattern string, needs auth.Permission, handler http.Handler) {
		handler = s.guard(needs, handler)
		router.Method(http.MethodGet, pattern, handler)
		router.Method(http.MethodHead, pattern, handler)
	}
	post := func(pattern string, needs auth.Permission, handler http.HandlerFunc) {
		router.Method(http.MethodPost, pattern, s.guard(needs, handler))
	}

	for pattern, build := range map[string]func(*visit) page{
		"/":                  overview,
		"/jobs":              jobs,
		"/jobs/{id}":         s.job,
		"/streams":           streams,
		"/workers":           workers,
		"/retention":         retention,
		"/retention/preview": s.preview,
	} {
		get(pattern, auth.ToRead, compress(s.show(build)))
	}
	log, file := (&api.API{Observer: o.Observer, Log: o.Log}).Downloads()
	get("/jobs/{id}/log", auth.ToRead, log)
	get("/files/{id}", auth.ToRead, file)
	post("/jobs/{id}/pin", auth.ToAdminister, s.act(s.pin))
	post("/jobs/{id}/unpin", auth.ToAdminister, s.act(s.unpin))
	post("/jobs/{id}/cancel", auth.ToAdminister, s.act(s.cancel))

	get(auth.SignInPath, auth.Public, http.HandlerFunc(s.signInByLink))
	post(auth.SignInPath, auth.Public, s.signInByToken)
	post("/sign-out", auth.Public, s.signOut)
	get("/assets/{name}", auth.Public, compress(http.HandlerFunc(s.asset)))

	router.NotFound(s.guard(auth.Public, s.show(noSuchPage)))
	router.MethodNotAllowed(s.guard(auth.Public, s.wrongMethod(router)))
}

// guard sets the headers of every page, and lets through only those with a permission.
func (s *site) guard(needs auth.Permission, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		// With no-referrer, a form's Origin is "null", and its post is refused as cross-site.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch who := auth.IdentityOf(r); {
		case who.May(needs):
			next.ServeHTTP(w, r)
		case who.Role == "":
			s.askToSignIn(w, r)
		default:
			s.show(forbidden)(w, r)
		}
	}
}

func (s *site) wrongMethod(router chi.Router) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost} {
			if router.Match(chi.NewRouteContext(), method, r.URL.Path) {
				allowed = append(allowed, method)
			}
		}
		methods := strings.Join(allowed, ", ")
		w.Header().Set("Allow", methods)
		s.show(func(v *visit) page {
			return v.problem(http.StatusMethodNotAllowed, "That does not work here", "This address takes only "+methods+".")
		})(w, r)
	}
}
