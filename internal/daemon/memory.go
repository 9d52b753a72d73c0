package daemon

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The daemon aims to stay within 30 MiB and two and a half times its jobs.json.
	// The program's own pages and the runtime's take the rest of that.
	heapBase, heapFactor = 8 << 20, 2.3
	// In a flood of reports, speed comes first: garbage may reach a tenth of a second's, up to this.
	floodRoom = 24 << 20

	// Below the first, collecting would cost more than the reports do.
	minGCPercent, maxGCPercent = 20, 200
)

// heapTuner lets garbage grow only into the room that the history leaves. Most
// of the heap is history that stays, and by default Go would allow as much again.
type heapTuner struct {
	percent   int
	allocated uint64
}

// tune is called once a second.
func (t *heapTuner) tune(historyBytes int64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	live, allocated := float64(samples[0].Value.Uint64()+1), samples[1].Value.Uint64()
	room := max(heapBase+heapFactor*float64(historyBytes)-live, min(float64(allocated-t.allocated)/10, floodRoom))
	t.allocated = allocated
	// In steps of ten, since each change stops the world.
	if percent := int(min(max(100*room/live, minGCPercent), maxGCPercent)) / 10 * 10; percent != t.percent {
		t.percent = percent
		debug.SetGCPercent(percent)
	}
}
