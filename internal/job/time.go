package job

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
)

// Instant is a time in eight bytes, for indexes: nanoseconds since 1970. The
// zero value is "no time".
type Instant int64

// Times outside these bounds are refused in reports and clamped in indexes, so
// that adding the longest TTL cannot overflow.
var (
	earliest = time.Unix(0, 1).UTC()
	latest   = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// InstantOf converts t, clamped to the years 1970 to 2200.
func InstantOf(t time.Time) Instant {
	switch {
	case t.IsZero():
		return 0
	case t.Before(earliest):
		t = earliest
	case t.After(latest):
		t = latest
	}
	return Instant(t.UnixNano())
}

// Time converts back, to UTC.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i)).UTC()
}

// Add returns the instant d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d) }

// MarshalText implements encoding.TextMarshaler.
func (i Instant) MarshalText() ([]byte, error) { return i.Time().MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *Instant) UnmarshalText(text []byte) error {
	var t time.Time
	err := t.UnmarshalText(text)
	*i = InstantOf(t)
	return err
}

// Duration is a span written with units, such as "90s" or "14d".
type Duration time.Duration

// ParseDuration reads Go's forms ("1.5h") and those with days and weeks ("1d12h").
func ParseDuration(text string) (time.Duration, error) {
	if d, err := model.ParseDuration(text); err == nil {
		return time.Duration(d), nil
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a duration with a unit, such as 90s, 15m, 72h or 14d", text)
	}
	return d, nil
}

// String uses the largest unit that is exact, and hours up to three days: "90s", "72h", "14d".
func (d Duration) String() string {
	const day = 24 * time.Hour
	switch span := time.Duration(d); {
	case span > 3*day && span%day == 0:
		return fmt.Sprintf("%dd", span/day)
	case span%time.Hour == 0:
		return fmt.Sprintf("%dh", span/time.Hour)
	case span%time.Minute == 0:
		return fmt.Sprintf("%dm", span/time.Minute)
	case span%time.Second == 0:
		return fmt.Sprintf("%ds", span/time.Second)
	default:
		return span.String()
	}
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	span, err := ParseDuration(string(text))
	*d = Duration(span)
	return err
}

// stampLayouts are RFC 3339, and the same as date(1) and Python often write it:
// with a space for the T, or no colon in the offset. Without an offset a time is ambiguous.
var stampLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z0700"}

func parseStamp(text string, moreLayouts ...string) (t time.Time, err error) {
	for _, layout := range append(stampLayouts, moreLayouts...) {
		if t, err = time.Parse(layout, text); err == nil {
			break
		}
	}
	return t, err
}

// ParseTime reads a time as people type one: RFC 3339, a date in UTC, or a duration, which fromNow places.
func ParseTime(text string, fromNow func(time.Duration) time.Time) (time.Time, error) {
	if d, err := ParseDuration(text); err == nil && d >= 0 {
		return fromNow(d), nil
	}
	if t, err := parseStamp(text, time.DateOnly); err == nil {
		return t, nil
	}
	return time.Time{}, errors.New("must be a time such as 2026-01-31T03:00:00Z, a date such as 2026-01-31, or a duration such as 24h")
}

func firstTime(times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}
