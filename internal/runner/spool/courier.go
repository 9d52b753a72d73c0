package spool

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"jobsd/internal/client"
	"jobsd/internal/job"
	"jobsd/internal/observe"
)

// Courier makes a run's requests to one daemon. Each may be repeated.
type Courier struct {
	Client *client.Client
	// Moved, if set, is called at each reply and as a body is sent, with the bytes sent of it so far.
	Moved func(sent int64)
}

// Opened is a job that the daemon has.
type Opened struct {
	ID job.ID
	// LogLimit is max_job_log_bytes, or zero if the daemon did not say.
	LogLimit int64
	created  bool
}

// Deliver records an entry, or what the daemon still lacks of it. Its error is
// worth another try unless it is Final.
func (c Courier) Deliver(ctx context.Context, e *Entry) error {
	opened, err := c.Open(ctx, e)
	if Over(err) {
		return nil
	} else if err != nil {
		return err
	}
	// The log goes first, since whoever follows it stops at the result; but it must not hold the result back.
	logErr := c.SendLog(ctx, opened.ID, e.Log)
	if Over(logErr) || Final(logErr) {
		logErr = nil
	}
	if !opened.created && e.Report.Status.Finished() {
		_, _, err = c.ask(ctx, http.MethodPatch, jobPath(opened.ID), nil, client.JSON(e.Report.Change))
	}
	if Over(err) {
		err = nil
	}
	return errors.Join(err, logErr)
}

// Open creates an entry's job, with its inputs, or finds it by its key.
func (c Courier) Open(ctx context.Context, e *Entry) (Opened, error) {
	report := e.Report
	report.Progress = slices.Clip(report.Progress)
	for _, input := range e.Inputs {
		if err := c.offer(ctx, input, report.Worker); err != nil {
			return Opened{}, err
		} else if input.refusal != nil {
			report.Progress = append(report.Progress, NotAttached(input.Name, input.refusal))
		} else {
			report.Inputs = append(report.Inputs, input.id)
		}
	}
	id, response, err := c.ask(ctx, http.MethodPost, "/jobs", nil, client.JSON(report))
	if err != nil {
		if problemOf(err).Code == "input_unavailable" {
			for _, input := range e.Inputs {
				input.id = "" // it was swept while the job waited
			}
		}
		return Opened{}, err
	}
	opened := Opened{created: response.created}
	opened.LogLimit, _ = strconv.ParseInt(response.logLimit, 10, 64)
	return opened, opened.ID.UnmarshalText([]byte(id))
}

// offer uploads an input, or gives it up. It fails only when the daemon takes no reports at all.
func (c Courier) offer(ctx context.Context, input *Input, worker string) error {
	if input.id != "" || input.refusal != nil || c.upload(ctx, input) == nil {
		return nil
	}
	// A refusal that comes while the body is still being sent looks like an
	// outage, so a small report tells the two apart.
	if _, _, err := c.ask(ctx, http.MethodPost, "/workers/"+url.PathEscape(worker)+"/heartbeat", nil, nil); err != nil {
		return err
	}
	if err := c.upload(ctx, input); ctx.Err() == nil {
		input.refusal = err
	}
	return ctx.Err()
}

func (c Courier) upload(ctx context.Context, input *Input) error {
	id, _, err := c.ask(ctx, http.MethodPost, "/files", url.Values{"name": {input.Name}}, c.body(input.Content))
	if input.refusal = input.verify(); input.refusal != nil {
		return nil
	}
	if _, unanswered := errors.AsType[*client.UnreachableError](err); unanswered {
		// The error's own words would put the daemon's path on the job.
		return errors.New("the upload was cut off; it may be over retention.max_input_bytes or a proxy's limit")
	}
	input.id = id
	return err
}

// SendLog appends batches to a job's log, up to the first that fails.
func (c Courier) SendLog(ctx context.Context, id job.ID, log iter.Seq[Batch]) error {
	if log == nil {
		return nil
	}
	for batch := range log {
		from := url.Values{"from": {strconv.FormatInt(batch.From, 10)}}
		if _, _, err := c.ask(ctx, http.MethodPost, jobPath(id)+"/log", from, c.body(batch.Lines)); err != nil {
			return err
		}
	}
	return nil
}

// Heartbeat renews a job's lease.
func (c Courier) Heartbeat(ctx context.Context, id job.ID) error {
	_, _, err := c.ask(ctx, http.MethodPost, jobPath(id)+"/heartbeat", nil, nil)
	return err
}

func jobPath(id job.ID) string { return "/jobs/" + id.String() }

// answer is what a reply's head says.
type answer struct {
	created  bool
	logLimit string
}

// ask makes a request, and returns the id in its reply.
func (c Courier) ask(ctx context.Context, method, path string, query url.Values, body io.Reader) (string, answer, error) {
	response, err := c.Client.Do(ctx, method, path, query, body)
	reply, err := client.Decode[struct {
		ID string `json:"id"`
	}](response, err)
	if err != nil {
		return "", answer{}, err
	}
	if c.Moved != nil {
		c.Moved(0)
	}
	return reply.ID, answer{response.StatusCode == http.StatusCreated, response.Header.Get(observe.LogLimitHeader)}, nil
}

func (c Courier) body(content *io.SectionReader) io.Reader {
	if c.Moved == nil {
		return fromStart(content)
	}
	return &watchedBody{content: fromStart(content), moved: c.Moved}
}

type watchedBody struct {
	content io.Reader
	sent    int64
	moved   func(sent int64)
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.content.Read(p)
	b.sent += int64(n)
	b.moved(b.sent)
	return n, err
}

// Over reports whether err says that the job is gone, or already has a result.
func Over(err error) bool {
	code := problemOf(err).Code
	return code == "job_not_retained" || code == "job_finished"
}

// Final reports whether err is a refusal that no later try will change.
func Final(err error) bool {
	code := problemOf(err).Code
	return code == "invalid_request" || code == "body_too_large"
}

func problemOf(err error) observe.Problem {
	if problem, ok := errors.AsType[*observe.Problem](err); ok {
		return *problem
	}
	return observe.Problem{}
}
