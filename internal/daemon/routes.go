package daemon

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/api"
	"jobsd/web"
)

// Router returns every route of the API and the pages.
func Router(a *api.API) *chi.Mux {
	router := chi.NewRouter()
	a.Mount(router)
	web.Mount(router, web.Options{Observer: a.Observer, Gate: a.Gate, Log: a.Log})
	return router
}

// routes serves the router at the root and under public_url's path alike, so
// that links work through a tunnel, and through a proxy whether or not it strips that path.
func (d *Daemon) routes(a *api.API) http.Handler {
	router := Router(a)
	sections := make(map[string]bool)
	for _, route := range router.Routes() {
		sections[section(route.Pattern)] = true
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if public := d.Gate.Site().Public; public != nil && public.Path != "" {
			// The path may itself be /jobs, so it counts as the base only when a section follows it.
			rest, under := strings.CutPrefix(r.URL.Path, public.Path)
			if under && strings.HasPrefix(rest, "/") && sections[section(rest)] || under && rest == "" && !sections[section(public.Path)] {
				http.StripPrefix(public.Path, router).ServeHTTP(w, r)
				return
			}
		}
		router.ServeHTTP(w, r)
	})
}

// section is the first segment of a path.
func section(path string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return first
}
