package job

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Event is one step of a job's progress.
type Event struct {
	At      time.Time      `json:"at,omitzero"`
	Type    string         `json:"type,omitzero"`
	Phase   string         `json:"phase,omitzero"`
	Message string         `json:"message,omitzero"`
	Data    jsontext.Value `json:"data,omitzero"`
}

// StoredEvent is an event with the fields that another program wrote.
type StoredEvent struct {
	Event
	Unknown jsontext.Value `json:",embed"`
}

// Events is an immutable list of events. They stay encoded, because they are
// most of a history's bytes and are rarely looked at.
type Events struct {
	joined []byte // the objects with commas between them
	count  int
}

// Len is the number of events.
func (e Events) Len() int { return e.count }

// IsZero reports whether there are none.
func (e Events) IsZero() bool { return e.count == 0 }

// Decode returns the events, oldest first.
func (e Events) Decode() ([]StoredEvent, error) {
	var events []StoredEvent
	err := json.Unmarshal(e.array(), &events)
	return events, err
}

func (e Events) array() []byte { return slices.Concat([]byte("["), e.joined, []byte("]")) }

// MarshalJSON implements json.Marshaler.
func (e Events) MarshalJSON() ([]byte, error) { return e.array(), nil }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (e *Events) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*e = Events{}
	return eachEvent(dec, func(event jsontext.Value) {
		if e.count++; e.count > 1 {
			e.joined = append(e.joined, ',')
		}
		e.joined = append(e.joined, event...)
	})
}

// eachEvent reads an array of objects, or null.
func eachEvent(dec *jsontext.Decoder, visit func(jsontext.Value)) error {
	open, err := dec.ReadToken()
	if err != nil || open.Kind() == 'n' {
		return err
	}
	if open.Kind() != '[' {
		return errors.New("must be an array of events")
	}
	for dec.PeekKind() == '{' {
		event, err := dec.ReadValue()
		if err != nil {
			return err
		}
		visit(event)
	}
	end, err := dec.ReadToken()
	if err == nil && end.Kind() != ']' {
		return errors.New("every event must be an object")
	}
	return err
}

// Followed returns e with more after it.
func (e Events) Followed(more Events) Events {
	switch {
	case more.count == 0:
		return e
	case e.count == 0:
		return more
	}
	return Events{joined: slices.Concat(e.joined, []byte(","), more.joined), count: e.count + more.count}
}

// Newest returns the newest events that number at most count and fit in size bytes.
func (e Events) Newest(count, size int) Events {
	if e.count <= count && len(e.joined) <= size {
		return e
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(e.array()))
	_, err := dec.ReadToken()
	for left := e.count - 1; err == nil && left > 0; left-- {
		err = dec.SkipValue()
		// The array's "[" shifts the offset by one, which skips the comma.
		if rest := e.joined[dec.InputOffset():]; left <= count && len(rest) <= size {
			return Events{joined: rest, count: left}
		}
	}
	return Events{}
}
