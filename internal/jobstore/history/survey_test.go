package history_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
)

func TestSurveyAgreesWithListAndCount(t *testing.T) {
	state, dice := history.New(), rand.New(rand.NewPCG(1, 2))
	start := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	for id := range job.ID(300) {
		state.Put(job.NewRecord(job.Job{
			ID: id + 1, Stream: "s" + strconv.Itoa(dice.IntN(3)), Worker: "w" + strconv.Itoa(dice.IntN(3)),
			Status: job.Statuses[dice.IntN(len(job.Statuses))], CreatedAt: start.Add(time.Duration(dice.IntN(50)) * time.Hour),
		}, 1))
	}
	for _, f := range []history.Filter{
		{}, {Text: "S1"}, {Text: "none"}, {Text: "w2", Statuses: []job.Status{job.Failed, job.Queued}}, {Worker: "w0", Streams: []string{"s*"}},
		{Stream: "s2", Since: job.InstantOf(start.Add(10 * time.Hour)), Until: job.InstantOf(start.Add(30 * time.Hour))},
	} {
		for before := (history.Cursor{}); ; {
			want, wantMore := state.List(f, before, 7)
			page, more, counts := state.Survey(f, before, 7)
			if !slices.Equal(page, want) || more != wantMore || counts != state.Count(f) {
				t.Fatalf("%+v before %v: %d jobs, more %t, counts %v; want %d, %t, %v", f, before, len(page), more, counts, len(want), wantMore, state.Count(f))
			}
			if !more {
				break
			}
			before = history.CursorOf(page[len(page)-1])
		}
	}
}
