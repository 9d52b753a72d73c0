// Package auth decides who is asking and what they may do: tokens, roles,
// browser sign-in, and the checks on Host and origin.
package auth

import (
	"context"
	"net/http"

	"jobsd/internal/job"
)

// Role is what a token is for.
type Role string

// The roles.
const (
	Admin   Role = "admin"
	Read    Role = "read"
	Report  Role = "report"
	Metrics Role = "metrics"
)

// Roles lists them all.
var Roles = []Role{Admin, Read, Report, Metrics}

// Permission is what a route needs. Nobody has the zero value, so a route that names none is closed.
type Permission int

// The permissions.
const (
	Public Permission = iota + 1
	ToRead
	ToReport
	ToScrape
	ToAdminister
	// ToDelete is had only on the directory's own socket.
	ToDelete
)

// Identity is who is asking. The zero value is nobody.
type Identity struct {
	Role Role
	// Token is the name of the token that it came from, if one did.
	Token string
	// Owner is set for a member on the shared socket, who may change only their own jobs.
	Owner job.Owner
	// Local says that it came over the directory's own socket.
	Local bool
	// Session says that it came from a cookie, which is good for pages only.
	Session bool

	tokenHash string
}

// Owner is whoever can open the directory's own socket.
var Owner = Identity{Role: Admin, Local: true}

// May reports whether the identity has a permission.
func (id Identity) May(p Permission) bool {
	switch p {
	case Public:
		return true
	case ToRead:
		return id.Role == Admin || id.Role == Read
	case ToReport:
		return id.Role == Admin || id.Role == Report
	case ToScrape:
		return id.Role == Admin || id.Role == Read || id.Role == Metrics
	case ToAdminister:
		return id.Role == Admin
	case ToDelete:
		return id.Local
	default:
		return false
	}
}

type identityKey struct{}

// WithIdentity returns a context whose requests come from id.
func WithIdentity(ctx context.Context, id Identity) context.Context {
	return context.WithValue(ctx, identityKey{}, id)
}

// IdentityOf returns who sent a request.
func IdentityOf(r *http.Request) Identity {
	id, _ := r.Context().Value(identityKey{}).(Identity)
	return id
}

// As serves every request as coming from id.
func As(id Identity, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(WithIdentity(r.Context(), id)))
	})
}
