package web

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"jobsd/internal/belongings"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/observe"
)

const (
	// A page shows a log's last shownLines, each up to shownLineLength characters. The download has the rest.
	shownLines      = 500
	shownLineLength = 2000
	// archivePatience keeps an archive that hangs from holding up the rest of the page.
	archivePatience = 5 * time.Second
)

// logView is the end of a job's output.
type logView struct {
	exists bool
	// unchanged says that the open page already has it, and that it was not read again.
	unchanged bool
	lines     []logLine
	total     int64
	// problem says why it cannot be read.
	problem string
}

type logLine struct {
	joblog.Line
	number int64
}

func (s *site) readLog(v *visit, r *job.Record) logView {
	log := logView{exists: r.Log.Name != ""}
	// A log that is only in the archive would cost a download at every refresh.
	if log.unchanged = r.Log.Archived && r.Log.Evicted && v.request.Header.Get(refreshHeader) != ""; log.unchanged || !log.exists {
		return log
	}
	ctx, cancel := context.WithTimeout(v.request.Context(), archivePatience)
	defer cancel()
	tail, total, err := s.Keeper.Tail(ctx, r.ID, shownLines)
	if err != nil {
		log.problem = s.logProblem(r.ID, err)
		return log
	}
	log.total, log.lines = total, make([]logLine, len(tail))
	for i := len(tail) - 1; i >= 0; i-- {
		total -= max(1, tail[i].Cut)
		log.lines[i] = logLine{tail[i], total + 1}
	}
	return log
}

// logProblem words an error. One that it does not know goes to the daemon's log, since it may name a path.
func (s *site) logProblem(id job.ID, err error) string {
	if fault, ok := errors.AsType[*joblog.ArchiveError](err); ok {
		return capital(fault.Error()) + ". Reload the page to try again."
	}
	for _, known := range []error{belongings.ErrLogEvicted, joblog.ErrNotArchived} {
		if errors.Is(err, known) {
			return capital(known.Error()) + "."
		}
	}
	s.Log.Error("cannot read a job's log", "id", id, "error", err)
	return "This job's log cannot be read. The daemon's own log has the cause."
}

// text is the line as a terminal would have left it.
func (l *logLine) text() string {
	text := strings.TrimRight(l.Line.Line, "\r")
	text = readable(text[strings.LastIndexByte(text, '\r')+1:])
	if len(text) > shownLineLength {
		if short := fmt.Sprintf("%.*s", shownLineLength, text); short != text {
			return short + "… [the download has the rest]"
		}
	}
	return text
}

// terminalCodes are the sequences that set colours, move the cursor and name the window.
var terminalCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(\a|\x1b\\)`)

// readable drops terminal codes, and spells out the other control characters, those that reorder text included.
func readable(text string) string {
	if strings.ContainsAny(text, "\x1b\r") {
		text = terminalCodes.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "")
	}
	return observe.SpellOut(text, "\n\t")
}
