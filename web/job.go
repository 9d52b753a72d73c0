package web

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/jobstore/history"
)

// openEvents is how many of the newest events are shown unfolded.
const openEvents = 30

// jobPage is the page of a retained job.
type jobPage struct {
	*visit
	record         *job.Record
	job            job.Job
	previous, next *job.Record
	stream         *streamRow
	log            logView
	events         []job.StoredEvent
	// eventsErr is set when another program's events have fields of the wrong type.
	eventsErr error
}

func (s *site) job(v *visit) page {
	id, err := job.ParseID(chi.URLParam(v.request, "id"))
	if err != nil {
		return v.problem(http.StatusNotFound, "No such job", err.Error()+".")
	}
	record, err := v.Find(id)
	if err != nil {
		return v.missing(id, err)
	}
	p := &jobPage{visit: v, record: record, job: record.Job(), log: s.readLog(v, record)}
	p.stream = v.streamRow(v.Stream(record.Stream))
	p.previous, p.next = v.Neighbours(record)
	p.events, p.eventsErr = record.Events().Decode()
	return page{title: id.String() + " " + record.Status.String() + " · " + record.Stream, section: "/jobs", live: true, body: p.html()}
}

// missing explains a job that is not retained.
func (v *visit) missing(id job.ID, err error) page {
	if gone, ok := errors.AsType[*jobstore.GoneError](err); ok {
		return page{status: http.StatusGone, title: id.String() + " is no longer retained", section: "/jobs", body: v.gone(gone)}
	}
	return page{status: http.StatusNotFound, title: "No such job", section: "/jobs", body: v.neverIssued(id)}
}

// inputs returns the entries of the job's input files.
func (p *jobPage) inputs() (inputs []history.Input) {
	for _, id := range p.record.Inputs {
		if input, ok := p.Input(id); ok {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// headline is the most telling text of an event.
func headline(e *job.Event) string { return cmp.Or(e.Message, e.Phase, e.Type) }

// tags are an event's phase and type, unless one of them is its headline.
func tags(e *job.Event) (tags []string) {
	for _, tag := range []string{e.Phase, e.Type} {
		if tag != "" && tag != headline(e) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// members lists those of some JSON objects, in their order. Any other value is one member, "data".
func members(values ...jsontext.Value) (list []pair) {
	for _, value := range values {
		if value.Kind() != '{' {
			if len(value) > 0 {
				list = append(list, pair{"data", plain(value)})
			}
			continue
		}
		// The store holds only valid JSON.
		dec := jsontext.NewDecoder(bytes.NewBuffer(value))
		for _, _ = dec.ReadToken(); dec.PeekKind() == '"'; {
			token, _ := dec.ReadToken()
			name := token.String()
			member, _ := dec.ReadValue()
			list = append(list, pair{name, plain(member)})
		}
	}
	return list
}

// plain is a JSON string's text, or any other value as JSON.
func plain(value jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		return readable(string(text))
	}
	return string(value)
}

// shareLink is the job's address for other people: under public_url if there is one.
func (p *jobPage) shareLink() string {
	if p.site.Public != nil {
		return p.site.URL() + jobPath(p.job.ID)
	}
	return p.jobLink(p.job.ID)
}

// unpinRemoves reports whether the job has outlived its TTL.
func (p *jobPage) unpinRemoves() bool {
	ttl, _ := p.Policy.TTLFor(p.job.Stream, p.job.Status)
	span, finite := ttl.Span()
	return p.job.Status.Finished() && finite && p.Now.Sub(p.job.FinishTime()) >= span
}
