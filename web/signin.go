package web

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"jobsd/internal/auth"
)

const (
	// returnCookie holds the link that a browser asked for, while its user fetches a sign-in link.
	returnCookie = "return"
	returnTTL    = 15 * time.Minute
	// maxReturnBytes keeps that cookie within what browsers store.
	maxReturnBytes = 3000
	maxFormBytes   = 16 << 10

	badToken = "That token is unknown here, or was revoked."
)

// askToSignIn answers a request from nobody.
func (s *site) askToSignIn(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.RequestURI()
	if r.Method == http.MethodPost {
		// A button cannot be pressed again by a redirect, so its job's page is the place to return to.
		asked = path.Dir(r.URL.EscapedPath())
	}
	switch scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), " "); {
	case strings.EqualFold(scheme, "Bearer"):
		s.signInPage(w, r, http.StatusUnauthorized, asked, badToken)
	case !strings.Contains(r.Header.Get("Accept"), "text/html"):
		s.signInPage(w, r, http.StatusUnauthorized, asked, "")
	default:
		escaped := url.QueryEscape(asked)
		if len(escaped) <= maxReturnBytes {
			s.setReturn(w, r, escaped, returnTTL)
		}
		s.redirect(w, r, auth.SignInPath+"?next="+escaped)
	}
}

func (s *site) setReturn(w http.ResponseWriter, r *http.Request, value string, life time.Duration) {
	cookie := s.Gate.Cookie(r, returnCookie, value, life)
	// Through a tunnel, a sign-in link lacks public_url's path.
	cookie.Path = "/"
	http.SetCookie(w, cookie)
}

func (s *site) signInByLink(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	next, code := query.Get("next"), query.Get("code")
	// A HEAD comes from something that checks links, and must not use one up.
	if code != "" && r.Method == http.MethodGet {
		if who, ok := s.Gate.RedeemLink(code); ok {
			s.admit(w, r, who, next)
			return
		}
	}
	switch {
	case auth.IdentityOf(r).May(auth.ToRead):
		s.forward(w, r, next)
	case code != "":
		s.signInPage(w, r, http.StatusUnauthorized, next, "That link was already used, or has expired. Get a new one with jobsd open.")
	default:
		s.signInPage(w, r, http.StatusOK, next, "")
	}
}

func (s *site) signInByToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	next := r.PostFormValue("next")
	if who, ok := s.Gate.Tokens.Check(strings.TrimSpace(r.PostFormValue("token"))); ok {
		s.admit(w, r, who, next)
	} else {
		s.signInPage(w, r, http.StatusUnauthorized, next, badToken)
	}
}

func (s *site) admit(w http.ResponseWriter, r *http.Request, who auth.Identity, next string) {
	if !who.May(auth.ToRead) {
		s.signInPage(w, r, http.StatusForbidden, next, "That token has the role "+string(who.Role)+". The pages need read or admin.")
		return
	}
	s.Gate.SignIn(w, r, who)
	s.forward(w, r, next)
}

// forward sends a browser that is signed in to the link it first asked for.
func (s *site) forward(w http.ResponseWriter, r *http.Request, next string) {
	if cookie, err := r.Cookie(s.Gate.CookieName(returnCookie)); err == nil {
		remembered, _ := url.QueryUnescape(cookie.Value) // a spoiled one is empty
		next = cmp.Or(next, remembered)
		s.setReturn(w, r, "", -time.Second)
	}
	s.redirect(w, r, onSite(next))
}

// onSite returns target if it is a path of this site, and the overview's if not.
func onSite(target string) string {
	u, err := url.ParseRequestURI(target)
	if err != nil || !strings.HasPrefix(target, "/") || u.Path != path.Clean(u.Path) || strings.Contains(u.Path, `\`) {
		return "/"
	}
	return u.RequestURI()
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	s.Gate.SignOut(w, r)
	s.redirect(w, r, auth.SignInPath)
}

func (s *site) signInPage(w http.ResponseWriter, r *http.Request, status int, next, problem string) {
	s.show(func(v *visit) page {
		return page{status: status, title: "Sign in", body: v.signIn(next, problem)}
	})(w, r)
}
