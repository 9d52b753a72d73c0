package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"jobsd/internal/disk"
	"jobsd/internal/observe"
)

const (
	// KeyFile holds the key that signs sessions, so that they outlive a restart. Deleting it ends them all.
	KeyFile = "session.key"
	// SessionTTL is how long a browser stays signed in.
	SessionTTL = 12 * time.Hour
	// LinkTTL is how long a sign-in link works.
	LinkTTL = 10 * time.Minute
	// SignInPath is the page that takes a link's code, in its "code" parameter.
	SignInPath = "/sign-in"

	maxLinks = 1000
	keyBytes = 32
)

// LoadKey returns a directory's session key, and creates it if need be. With
// an error it still returns a key, which lasts only as long as the process.
func LoadKey(dir *disk.Dir) ([]byte, error) {
	key, err := fs.ReadFile(dir, KeyFile)
	if err == nil && len(key) == keyBytes {
		return key, nil
	}
	key = make([]byte, keyBytes)
	_, _ = rand.Read(key) // it never fails
	return key, errors.Join(dir.Replace(KeyFile, key), dir.SyncDir("."))
}

type link struct {
	identity Identity
	expires  time.Time
}

// NewLink returns a link that signs one browser in as id.
func (g *Gate) NewLink(id Identity) (observe.SignInLink, error) {
	now := g.clock.Now().Round(0)
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.links, func(_ string, l link) bool { return !now.Before(l.expires) })
	if len(g.links) >= maxLinks {
		return observe.SignInLink{}, observe.NewProblem(http.StatusTooManyRequests, "too_many_links", "too many sign-in links are unused: try again in a few minutes")
	}
	code, expires := rand.Text(), now.Add(LinkTTL).UTC()
	g.links[hashOf(code)] = link{id, expires}
	path := SignInPath + "?code=" + code
	return observe.SignInLink{URL: g.Site().URL() + path, Path: path, ExpiresAt: expires}, nil
}

// RedeemLink uses up a link's code, and returns whom it signs in.
func (g *Gate) RedeemLink(code string) (Identity, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	l, ok := g.links[hashOf(code)]
	delete(g.links, hashOf(code))
	return l.identity, ok && g.clock.Now().Before(l.expires)
}

// SignIn gives the browser a session as id.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, id Identity) {
	claim := strconv.FormatInt(g.clock.Now().Add(SessionTTL).Unix(), 10) + "." + id.tokenHash
	http.SetCookie(w, g.Cookie(r, "session", claim+"."+g.sign(claim), SessionTTL))
}

// SignOut takes the browser's session away.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, g.Cookie(r, "session", "", -time.Second))
}

// Cookie returns one of this instance's cookies. Browsers share cookies between
// the ports of a host, so its name tells two tunnelled daemons apart.
func (g *Gate) Cookie(r *http.Request, purpose, value string, life time.Duration) *http.Cookie {
	site := g.Site()
	proxiedTLS := site.isPublic(r.Host) && site.Public.Scheme == "https" || r.Header.Get("X-Forwarded-Proto") == "https"
	return &http.Cookie{
		Name: g.CookieName(purpose), Value: value, Path: site.Base() + "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || proxiedTLS,
	}
}

// CookieName is the name of this instance's cookie for a purpose.
func (g *Gate) CookieName(purpose string) string {
	return "jobsd_" + g.sign("instance")[:8] + "_" + purpose
}

func (g *Gate) sign(claim string) string {
	mac := hmac.New(sha256.New, g.key)
	mac.Write([]byte(claim))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (g *Gate) session(r *http.Request) Identity {
	for _, cookie := range r.CookiesNamed(g.CookieName("session")) {
		expiry, rest, _ := strings.Cut(cookie.Value, ".")
		tokenHash, signature, _ := strings.Cut(rest, ".")
		expires, _ := strconv.ParseInt(expiry, 10, 64)
		if !hmac.Equal([]byte(signature), []byte(g.sign(expiry+"."+tokenHash))) || g.clock.Now().Unix() >= expires {
			continue
		}
		// A session without a token began with a link from the directory's own socket.
		id, valid := Identity{Role: Admin}, true
		if tokenHash != "" {
			id, valid = g.Tokens.find(tokenHash)
		}
		if id.Session = true; valid {
			return id
		}
	}
	return Identity{}
}
