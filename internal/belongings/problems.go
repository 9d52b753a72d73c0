package belongings

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"jobsd/internal/disk"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore"
)

// chore is background work that can fail.
type chore int

const (
	archiving chore = iota
	scanning
	evicting
	sweeping
	clearing
	chores
)

// choreFailures introduce a local error.
var choreFailures = [chores]string{
	archiving: "logs cannot be archived or deleted",
	scanning:  "the local logs cannot be checked",
	evicting:  "the local logs cannot be brought within max_log_bytes",
	sweeping:  "unused input files cannot be deleted",
	clearing:  "unfinished uploads cannot be deleted",
}

// problems holds how each chore last failed, and logs when that changes.
type problems struct {
	log  *slog.Logger
	mu   sync.Mutex
	text [chores]string
}

// note records a chore's result. A fault of the store is left to the store to tell.
func (p *problems) note(c chore, err error) {
	if _, ok := errors.AsType[*jobstore.UnavailableError](err); ok {
		return
	}
	var text string
	if fault, ok := errors.AsType[*joblog.ArchiveError](err); ok {
		text, err = fault.Error()+"; logs stay local, and jobsd keeps trying", fault.Err
	} else if err != nil {
		text = choreFailures[c] + ": " + disk.Cause(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch was := p.text[c]; {
	case text == was:
	case text == "":
		p.log.Info("no longer a problem", "was", was)
	case err == nil:
		p.log.Warn(text)
	default:
		p.log.Warn(text, "error", err)
	}
	p.text[c] = text
}

func (p *problems) String() string {
	p.mu.Lock()
	text := p.text
	p.mu.Unlock()
	return strings.Join(slices.DeleteFunc(text[:], func(s string) bool { return s == "" }), "; ")
}
