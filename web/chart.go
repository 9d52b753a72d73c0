package web

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

// period is a stretch of time that the chart can show.
type period struct {
	name, words string
	step        time.Duration
	bars        int
	// ticks divide it evenly, from its start to now.
	ticks []string
}

var periods = []period{
	{"24h", "24 hours", 30 * time.Minute, 48, []string{"24h ago", "18h", "12h", "6h", "now"}},
	{"7d", "7 days", 3 * time.Hour, 56, []string{"7d ago", "6d", "5d", "4d", "3d", "2d", "1d", "now"}},
	{"30d", "30 days", 12 * time.Hour, 60, []string{"30d ago", "20d", "10d", "now"}},
}

// Failures hang below the axis, on a scale of their own, so that a few show among thousands of successes. In pixels.
const (
	upperHeight = 104
	lowerHeight = 44
	axisGap     = 3
	// The smallest scales keep a single job from filling the chart, and give it the same height on both sides.
	smallestUpper, smallestLower = 5, 2
	// widestRatio between the scales keeps rare failures from looking like an outage.
	widestRatio = 6
)

// tally counts finished jobs.
type tally struct{ succeeded, other, failed int }

func (t *tally) add(status job.Status) {
	switch {
	case status == job.Succeeded:
		t.succeeded++
	case status.Failure():
		t.failed++
	default:
		t.other++
	}
}

func (t *tally) String() string {
	return fmt.Sprintf("%s succeeded, %s failed or interrupted, %s other", number(t.succeeded), number(t.failed), number(t.other))
}

// chart is the outcomes of one period.
type chart struct {
	period
	start        time.Time
	tallies      []tally
	total        tally
	upper, lower int
	// partial says that some of the period's jobs may have gone without leaving a tombstone.
	partial bool
}

// chart counts tombstones as well as retained jobs: successes expire sooner
// than failures, so without them every older day would look like a bad one.
func (v *visit) chart() *chart {
	c := &chart{period: periods[max(0, slices.IndexFunc(periods, func(p period) bool { return p.name == v.query.Get("range") }))]}
	c.start, c.tallies = v.Now.Truncate(c.step).Add(-time.Duration(c.bars-1)*c.step), make([]tally, c.bars)
	start := job.InstantOf(c.start)
	count := func(status job.Status, finished job.Instant) {
		if finished >= start && status.Finished() {
			c.tallies[min(int(time.Duration(finished-start)/c.step), c.bars-1)].add(status)
			c.total.add(status)
		}
	}
	for r := range v.Jobs() {
		count(r.Status, r.Finished)
	}
	// Tombstones go oldest first, so a status that has one from before the period is taken to lack none within it.
	var unremembered job.ByStatus[int]
	var reachesBack job.ByStatus[bool]
	for t := range v.Tombstones() {
		count(t.Status, t.FinishedAt)
		unremembered[t.Status]--
		reachesBack[t.Status] = reachesBack[t.Status] || t.FinishedAt < start
	}
	for _, status := range job.FinishedStatuses {
		var newest job.Instant
		for _, reason := range prune.RemovalReasons {
			removed := v.Totals.For(reason)
			unremembered[status], newest = unremembered[status]+removed.Count[status], max(newest, removed.Newest[status])
		}
		c.partial = c.partial || unremembered[status] > 0 && !reachesBack[status] && newest >= start
	}
	c.upper, c.lower = smallestUpper, smallestLower
	for _, t := range c.tallies {
		c.upper, c.lower = max(c.upper, t.succeeded+t.other), max(c.lower, t.failed)
	}
	c.lower = max(c.lower, c.upper/widestRatio)
	return c
}

// block is one part of a bar.
type block struct{ class, y, height string }

func (c *chart) blocks(t tally) (blocks []block) {
	pixels := func(n, scale, room int) int {
		if n == 0 {
			return 0
		}
		return max(2, n*room/scale)
	}
	add := func(class string, y, height int) {
		if height > 0 {
			blocks = append(blocks, block{class, strconv.Itoa(y), strconv.Itoa(height)})
		}
	}
	succeeded, other := pixels(t.succeeded, c.upper, upperHeight-2), pixels(t.other, c.upper, upperHeight-2)
	add("succeeded", upperHeight-succeeded, succeeded)
	add("skipped", upperHeight-succeeded-other, other)
	add("failed", upperHeight+axisGap, pixels(t.failed, c.lower, lowerHeight))
	return blocks
}

func (c *chart) barStart(i int) time.Time { return c.start.Add(time.Duration(i) * c.step) }

func (c *chart) barWords(i int) string {
	return fmt.Sprintf(" and the next %s: %s", observe.Span(c.step), &c.tallies[i])
}
