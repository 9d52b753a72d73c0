// Package job holds job values, the reports that create and change them, and
// the transitions between their statuses.
package job

import (
	"fmt"
	"strconv"
	"strings"
)

// ID numbers a job within one directory. The first is 1.
type ID uint64

const (
	idPrefix = "job-"
	idDigits = 6
	// MaxID leaves the counter room to run, and is exact in every JSON reader.
	MaxID ID = 1<<53 - 1
)

// ParseID reads "job-000123". Leading zeros and the prefix are optional, so
// that people can type "123".
func ParseID(text string) (ID, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(text, idPrefix), 10, 64)
	if err != nil || n == 0 || ID(n) > MaxID {
		return 0, fmt.Errorf("%.40q is not a job id such as job-000123", text)
	}
	return ID(n), nil
}

func (id ID) String() string {
	text, _ := id.AppendText(make([]byte, 0, 24))
	return string(text)
}

// AppendText implements encoding.TextAppender.
func (id ID) AppendText(b []byte) ([]byte, error) {
	var room [20]byte
	digits := strconv.AppendUint(room[:0], uint64(id), 10)
	b = append(b, idPrefix...)
	for range idDigits - len(digits) {
		b = append(b, '0')
	}
	return append(b, digits...), nil
}

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return id.AppendText(nil) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}
