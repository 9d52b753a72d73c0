package daemon

import (
	"os"
	"runtime/debug"
)

const (
	// Most of the heap is history that stays, and by default Go would let garbage grow to as much again.
	gcPercent = 40
	// ballastBytes keeps that from making a small heap collect all the time. Nothing touches it, so it takes no memory.
	ballastBytes = 16 << 20
)

var ballast []byte

// TuneMemory sets the garbage collector for a process that serves a directory. GOGC overrides it.
func TuneMemory() {
	if os.Getenv("GOGC") == "" && ballast == nil {
		ballast = make([]byte, ballastBytes)
		debug.SetGCPercent(gcPercent)
	}
}
