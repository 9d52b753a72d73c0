package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"jobsd/internal/api"
	"jobsd/internal/daemon/daemontest"
	"jobsd/internal/jobstore/storetest"
)

// Replies are held against the description in every test that uses daemontest.
func TestDescriptionListsExactlyTheRoutes(t *testing.T) {
	description, err := daemontest.Description()
	storetest.Must(t, err)
	var described, served []string
	for path, item := range description.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	router := chi.NewRouter()
	new(api.API).Mount(router)
	storetest.Must(t, chi.Walk(router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if path, ok := strings.CutPrefix(pattern, api.Prefix); ok {
			served = append(served, method+" "+path)
		}
		return nil
	}))
	slices.Sort(described)
	slices.Sort(served)
	if diff := cmp.Diff(described, served); diff != "" {
		t.Errorf("-described +served:\n%s", diff)
	}
}
