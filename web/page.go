package web

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"jobsd/internal/auth"
	"jobsd/internal/job"
	"jobsd/internal/observe"
)

// refreshHeader marks the script's requests for a page that is already open.
const refreshHeader = "Jobsd-Refresh"

// visit is one request, with the history as it stood at that moment.
type visit struct {
	*observe.Scene
	request *http.Request
	query   url.Values
	who     auth.Identity
	site    *auth.Site
	base    string
}

// page is the answer to a visit.
type page struct {
	// status is 200 unless set.
	status int
	title  string
	// section is the path of the navigation's current entry.
	section string
	// live has the script keep the page current.
	live bool
	body templ.Component
}

var sections = []struct{ path, name string }{
	{"/", "Overview"}, {"/jobs", "Jobs"}, {"/streams", "Streams"}, {"/workers", "Workers"}, {"/retention", "Retention"},
}

func (s *site) show(build func(*visit) page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		site := s.Gate.Site()
		v := &visit{Scene: s.Look(), request: r, query: r.URL.Query(), who: auth.IdentityOf(r), site: site, base: site.Base()}
		p := build(v)
		if p.status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Bearer realm="jobsd"`)
		}
		templ.Handler(v.layout(p), templ.WithStatus(cmp.Or(p.status, http.StatusOK))).ServeHTTP(w, r)
	}
}

func (s *site) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.Gate.Site().Base()+path, http.StatusSeeOther)
}

// link is the address of a path, with parameters given as name, value, name, value.
func (v *visit) link(path string, params ...string) string {
	return v.address(path, url.Values{}, params)
}

// relink is the address of this list's first page, with some parameters changed. An empty value removes one.
func (v *visit) relink(params ...string) string {
	query := maps.Clone(v.query)
	query.Del("cursor")
	return v.address(v.request.URL.Path, query, params)
}

func (v *visit) address(path string, query url.Values, params []string) string {
	for i := 0; i < len(params); i += 2 {
		query.Set(params[i], params[i+1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 1 && values[0] == "" })
	if len(query) == 0 {
		return v.base + path
	}
	return v.base + path + "?" + query.Encode()
}

func jobPath(id job.ID) string { return "/jobs/" + id.String() }

func (v *visit) jobLink(id job.ID) string { return v.base + jobPath(id) }

func (v *visit) streamLink(name string) string { return v.link("/jobs", "stream", name) }

// warningsFor returns every warning for the two pages that are about health, and a failing disk for the others.
func (v *visit) warningsFor(p page) (shown []observe.Warning) {
	if !v.who.May(auth.ToRead) {
		return nil
	}
	for _, warning := range v.Warnings() {
		if p.section == "/" || p.section == "/retention" || warning.Code == observe.StoreUnavailable {
			shown = append(shown, warning)
		}
	}
	return shown
}
