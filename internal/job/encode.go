package job

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// object appends the members of a JSON object, and leaves out those with zero
// values. Every write encodes its job while it holds the store's lock, and
// this is several times as fast as reflection. A test holds it to the struct tags.
type object []byte

func (o object) name(name string) object {
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(append(append(o, '"'), name...), `":`...)
}

func (o object) quote(text string) object {
	o, _ = jsontext.AppendQuote(o, text) // it replaces invalid UTF-8, which is all that its error says
	return o
}

func (o object) text(name, value string) object {
	if value == "" {
		return o
	}
	return o.name(name).quote(value)
}

func (o object) number(name string, value int64) object {
	if value == 0 {
		return o
	}
	return strconv.AppendInt(o.name(name), value, 10)
}

func (o object) flag(name string, value bool) object {
	if !value {
		return o
	}
	return append(o.name(name), "true"...)
}

func (o object) time(name string, value time.Time) object {
	if value.IsZero() {
		return o
	}
	return append(value.AppendFormat(append(o.name(name), '"'), time.RFC3339Nano), '"')
}

// members appends those of another object, which is compact.
func (o object) members(other jsontext.Value) object {
	if len(other) <= len("{}") {
		return o
	}
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(o, other[1:len(other)-1]...)
}

// appendHead appends the job's JSON without its events, and without the closing brace.
func (j *Job) appendHead(b []byte) []byte {
	b, _ = j.ID.AppendText(append(b, `{"id":"`...))
	o := object(append(b, '"')).text("stream", j.Stream).text("status", j.Status.String()).
		time("created_at", j.CreatedAt).time("started_at", j.StartedAt).time("updated_at", j.UpdatedAt).time("finished_at", j.FinishedAt).
		text("type", j.Type).text("worker", j.Worker).text("command", j.Command)
	if len(j.Labels) > 0 {
		o = o.name("labels")
		separator := byte('{')
		for _, name := range slices.Sorted(maps.Keys(j.Labels)) {
			o = append(append(o, separator).quote(name), ':').quote(j.Labels[name])
			separator = ','
		}
		o = append(o, '}')
	}
	o = o.text("error", j.Error).text("error_class", j.ErrorClass)
	if j.ExitCode != nil {
		o = strconv.AppendInt(o.name("exit_code"), int64(*j.ExitCode), 10)
	}
	o = o.number("steps", j.Steps).number("completed", j.Completed).text("key", j.Key)
	if j.Lease != 0 {
		o = o.text("lease", j.Lease.String())
	}
	if len(j.Inputs) > 0 {
		o = append(o.name("inputs"), '[')
		for _, id := range j.Inputs {
			o = append(o.quote(id), ',')
		}
		o[len(o)-1] = ']'
	}
	if o = o.flag("pinned", j.Pinned); j.Log != (Log{}) {
		o = append(o.name("log"), '{').text("name", j.Log.Name).flag("archived", j.Log.Archived).flag("evicted", j.Log.Evicted).flag("cut", j.Log.Cut)
		o = append(o, '}')
	}
	return o.number("owner_uid", int64(j.Owner)).text("interrupted_by", string(j.InterruptedBy)).
		number("events_dropped", j.EventsDropped).members(j.Unknown)
}

// with returns e with one more event. It may write into e's spare room, so e must not be shared.
func (e Events) with(event *StoredEvent) Events {
	if e.count > 0 {
		e.joined = append(e.joined, ',')
	}
	o := object(append(e.joined, '{')).time("at", event.At).text("type", event.Type).text("phase", event.Phase).text("message", event.Message)
	if len(event.Data) > 0 {
		o = append(o.name("data"), event.Data...)
	}
	return Events{joined: append(o.members(event.Unknown), '}'), count: e.count + 1}
}
