// Package web is the admin pages.
package web

import (
	"log/slog"

	"github.com/go-chi/chi/v5"

	"jobsd/internal/auth"
	"jobsd/internal/observe"
)

// Options is what the pages show and who may see them.
type Options struct {
	observe.Observer
	Gate *auth.Gate
	Log  *slog.Logger
}

// Mount adds the pages to a router.
func Mount(_ chi.Router, _ Options) {}
