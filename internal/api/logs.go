package api

import (
	"errors"
	"io"
	"math"
	"mime"
	"net/http"

	"jobsd/internal/auth"
	"jobsd/internal/belongings"
	"jobsd/internal/job"
	"jobsd/internal/joblog"
	"jobsd/internal/jobstore/snapshot"
	"jobsd/internal/observe"
)

// maxLineNumber is exact in every JSON reader.
const maxLineNumber = 1<<53 - 1

func (a *API) logRoutes() []route {
	return []route{
		{method: http.MethodPost, pattern: "/jobs/{id}/log", needs: auth.ToReport, handle: a.appendLog, readsQuery: true, streams: true},
		{method: http.MethodGet, pattern: "/jobs/{id}/log", needs: auth.ToRead, handle: a.getLog, readsQuery: true, streams: true},
	}
}

func (a *API) appendLog(w http.ResponseWriter, r *http.Request) error {
	id, err := jobID(r)
	if err != nil {
		return err
	}
	var batch joblog.Batch
	params := observe.ReadParams(r.URL.RawQuery, "from")
	if from := params.Int("from", -1, 0, maxLineNumber); from >= 0 {
		batch.From = new(int64(from))
	}
	if err := params.Err(); err != nil {
		return err
	}
	body, err := readBody(w, r, MaxBodyBytes)
	if err != nil {
		return err
	}
	if body, err = snapshot.Text(body); err != nil {
		return err
	}
	if batch.Lines, err = joblog.Parse(body, a.Store.Now()); err != nil {
		return logProblem(err)
	}
	record, err := a.Keeper.Append(r.Context(), id, auth.IdentityOf(r).Owner, batch)
	if err != nil {
		return logProblem(err)
	}
	return reply(w, http.StatusOK, observe.Receipt{ID: record.ID, Status: record.Status})
}

func (a *API) getLog(w http.ResponseWriter, r *http.Request) error {
	id, err := jobID(r)
	if err != nil {
		return err
	}
	params := observe.ReadParams(r.URL.RawQuery, "follow", "tail", "format", "download")
	tail := params.Int("tail", belongings.WholeLog, 0, math.MaxInt32)
	out := logReply{w: w, id: id, follow: params.Bool("follow"), download: params.Bool("download")}
	switch format := params.One("format"); format {
	case "", "jsonl", "text":
		out.text = format == "text"
	default:
		params.Refuse("format", "must be jsonl or text")
	}
	if err := params.Err(); err != nil {
		return err
	}
	read := a.Keeper.Send
	if out.follow {
		read = a.Keeper.Follow
	}
	if err = read(r.Context(), id, tail, out.send); err != nil && out.begun {
		// Only a broken connection can still tell the client that this is not the whole log.
		panic(http.ErrAbortHandler)
	}
	return logProblem(err)
}

// logReply sends its header with the first lines, so that until then an error can still be the reply.
type logReply struct {
	w                      http.ResponseWriter
	id                     job.ID
	text, follow, download bool
	begun                  bool
}

func (l *logReply) send(stored io.Reader) (err error) {
	if !l.begun {
		l.begin()
	}
	if l.text {
		err = joblog.CopyText(l.w, stored)
	} else {
		_, err = io.Copy(l.w, stored)
	}
	if err == nil && l.follow {
		err = http.NewResponseController(l.w).Flush()
	}
	return err
}

func (l *logReply) begin() {
	header, extension := l.w.Header(), ".jsonl"
	header.Set("Content-Type", "application/x-ndjson")
	if l.text {
		header.Set("Content-Type", "text/plain; charset=utf-8")
		extension = ".log"
	}
	if l.download {
		attach(header, l.id.String()+extension)
	}
	if l.follow {
		header.Set("X-Accel-Buffering", "no") // or nginx holds the lines back
	}
	l.begun = true
}

// attach has a browser save the reply under a name, and never show it.
func attach(header http.Header, name string) {
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

func logProblem(err error) error {
	if bad, ok := errors.AsType[*joblog.LineError](err); ok {
		return &lineError{line: bad.Number, err: job.Invalid("", bad.Problem)}
	}
	if fault, ok := errors.AsType[*joblog.ArchiveError](err); ok {
		return observe.NewProblem(http.StatusServiceUnavailable, "archive_unavailable", fault.Error())
	}
	switch {
	case errors.Is(err, belongings.ErrLogEvicted):
		return observe.NewProblem(http.StatusGone, "log_evicted", err.Error())
	case errors.Is(err, joblog.ErrNotArchived):
		return observe.NewProblem(http.StatusGone, "log_not_in_archive", err.Error())
	case errors.Is(err, belongings.ErrTooManyFollowers):
		return observe.NewProblem(http.StatusTooManyRequests, "too_many_followers", err.Error())
	default:
		return err
	}
}
