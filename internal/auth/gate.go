package auth

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/benbjohnson/clock"

	"jobsd/internal/observe"
)

// Site is the addresses under which the daemon is reached.
type Site struct {
	// Own is the listener's own URL.
	Own *url.URL
	// Public is public_url, or nil.
	Public       *url.URL
	AllowedHosts []string
}

// Base is the path that links start with: public_url's, without a final slash.
func (s *Site) Base() string {
	if s.Public == nil {
		return ""
	}
	return s.Public.EscapedPath()
}

// URL is where people reach the daemon, without a final slash.
func (s *Site) URL() string {
	if s.Public != nil {
		return s.Public.String()
	}
	return s.Own.String()
}

// allows keeps out pages that reach a loopback port under a name of their own (DNS rebinding).
func (s *Site) allows(hostPort string) bool {
	host := hostOf(hostPort)
	if addr, err := netip.ParseAddr(host); err == nil && addr.IsLoopback() {
		return true
	}
	return host == "localhost" || s.isPublic(hostPort) || slices.Contains(s.AllowedHosts, host)
}

func (s *Site) isPublic(hostPort string) bool {
	return s.Public != nil && hostOf(hostPort) == hostOf(s.Public.Host)
}

func hostOf(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.Trim(hostPort, "[]"))
}

// Gate stands before the TCP listener.
type Gate struct {
	Tokens *Tokens
	clock  clock.Clock
	key    []byte
	site   atomic.Pointer[guardedSite]

	mu    sync.Mutex
	links map[string]link
}

type guardedSite struct {
	Site
	origins *http.CrossOriginProtection
}

// NewGate returns a gate that signs sessions with key.
func NewGate(tokens *Tokens, key []byte, site Site, clk clock.Clock) *Gate {
	g := &Gate{Tokens: tokens, clock: clk, key: key, links: make(map[string]link)}
	g.SetSite(site)
	return g
}

// Site returns the addresses in force.
func (g *Gate) Site() *Site { return &g.site.Load().Site }

// SetSite puts other addresses in force.
func (g *Gate) SetSite(site Site) {
	origins := http.NewCrossOriginProtection()
	if public := site.Public; public != nil {
		// A proxy may pass on a Host other than the one that the browser sees.
		_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // the configuration has checked its form
	}
	g.site.Store(&guardedSite{site, origins})
}

// Guard refuses foreign hosts and cross-site writes, and tells next who is
// asking. Each route still has to ask for its permission.
func (g *Gate) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site := g.site.Load()
		switch {
		case !site.allows(r.Host):
			detail := fmt.Sprintf("jobsd does not answer to the host %.100q: set public_url, or add it to allowed_hosts", r.Host)
			observe.NewProblem(http.StatusForbidden, "host_not_allowed", detail).Write(w)
		case site.origins.Check(r) != nil:
			observe.NewProblem(http.StatusForbidden, "cross_site_request", "a page of another site may not write to jobsd").Write(w)
		default:
			next.ServeHTTP(w, r.WithContext(WithIdentity(r.Context(), g.identify(r))))
		}
	})
}

func (g *Gate) identify(r *http.Request) Identity {
	// Another scheme, such as a proxy's Basic, is not addressed to jobsd.
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return g.session(r)
	}
	if id, ok := g.Tokens.Check(strings.TrimSpace(secret)); ok {
		return id
	}
	return Identity{}
}
