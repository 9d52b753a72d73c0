package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"jobsd/internal/job"
)

// quantity is a kind of number, with the range that one key allows.
type quantity[T int | int64 | time.Duration] struct {
	noun      string
	low, high T
	parse     func(string) (T, bool)
	format    func(T) string
}

func (q quantity[T]) bounds() string { return q.format(q.low) + " to " + q.format(q.high) }

func (q quantity[T]) allowed() string { return q.noun + " from " + q.bounds() }

func (q quantity[T]) read(text string) (T, bool) {
	value, ok := q.parse(text)
	return value, ok && q.low <= value && value <= q.high
}

func (q quantity[T]) into(target *T) setter { return scalar(target, q.allowed(), q.read) }

func countUpTo(high int) quantity[int] {
	return quantity[int]{"a whole number", 1, high, func(text string) (int, bool) {
		n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		return n, err == nil
	}, strconv.Itoa}
}

func duration(low, high time.Duration) quantity[time.Duration] {
	return quantity[time.Duration]{"a duration with a unit (s, m, h, d or w)", low, high, func(text string) (time.Duration, bool) {
		d, err := job.ParseDuration(text)
		return d, err == nil
	}, func(d time.Duration) string { return job.Duration(d).String() }}
}

func size(low, high int64) quantity[int64] {
	return quantity[int64]{"a size (such as 64MiB or 1.5GB)", low, high, parseSize, formatSize}
}

// sizeForm keeps commas from humanize, which reads 1,5GB as 15 GB.
var sizeForm = regexp.MustCompile(`^\d+(\.\d+)? ?[A-Za-z]+$|^\d+$`)

func parseSize(text string) (int64, bool) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 || !sizeForm.MatchString(text) {
		return 0, false
	}
	return int64(n), true
}

// formatSize uses the largest unit that is exact.
func formatSize(n int64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && n%1024 == 0 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprint(n, units[0])
}
