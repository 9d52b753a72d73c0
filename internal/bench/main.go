// Command bench measures jobsd beside SQLite and River: in turns, in one run,
// on one disk, with every write acknowledged only when it is durable.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

var (
	binary  = flag.String("jobsd", "../../jobsd", "the jobsd binary")
	parent  = flag.String("dir", os.TempDir(), "a directory on the disk to measure")
	only    = flag.String("only", "", "run only the sections whose names match this regular expression")
	rounds  = flag.Int("rounds", 5, "how many turns each side gets; the median counts")
	span    = flag.Duration("time", 2*time.Second, "how long a turn of writes lasts")
	million = flag.Bool("million", false, "also try 1,000,000 jobs")
	profile = flag.String("cpuprofile", "", "write a CPU profile of this process to a file")

	scratch string
)

// large is the size of the history in most comparisons.
const large = 100_000

func main() {
	flag.Parse()
	*binary = must(filepath.Abs(*binary))
	scratch = must(os.MkdirTemp(*parent, "bench"))
	defer func() { check(os.RemoveAll(scratch)) }()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s, %s/%s, %d CPUs, the median of %d turns\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *rounds)
	for _, section := range []struct {
		name string
		run  func()
	}{
		{"writes", compareWrites}, {"creates", compareCreates}, {"single", compareOneWriter}, {"http", compareHTTP},
		{"reads", compareReads}, {"expiry", compareExpiry}, {"start", compareStart}, {"run", compareRun},
		{"growth", measureGrowth}, {"checkpoint", measureCheckpoint}, {"memory", measureMemory}, {"interfaces", measureInterfaces},
	} {
		if regexp.MustCompile(*only).MatchString(section.name) {
			section.run()
		}
	}
}

// turn is one side's go at some work. It returns what one unit of the work took.
type turn func() time.Duration

// inTurns lets the sides alternate, so that a change in the machine's load hits them all, and returns each one's median.
func inTurns(sides ...turn) []time.Duration {
	taken := make([][]time.Duration, len(sides))
	for range *rounds {
		for i, side := range sides {
			debug.SetGCPercent(100) // a daemon in this process has set its own
			runtime.GC()
			taken[i] = append(taken[i], side())
		}
	}
	medians := make([]time.Duration, len(sides))
	for i := range sides {
		medians[i] = percentile(taken[i], 50)
	}
	return medians
}

func percentile(taken []time.Duration, p int) time.Duration {
	slices.Sort(taken)
	return taken[len(taken)*p/100]
}

// repeated is a turn that does some work again and again for a fifth of a second.
func repeated(work func()) turn {
	return func() time.Duration {
		began, count := time.Now(), 0
		for ; time.Since(began) < 200*time.Millisecond; count++ {
			work()
		}
		return time.Since(began) / time.Duration(count)
	}
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// versus prints one comparison, in which jobsd is meant to be target times as fast.
func versus(work, peer string, ours, theirs time.Duration, target float64, show func(time.Duration) string) {
	ratio := float64(theirs) / float64(ours)
	row(work, peer, show(ours), show(theirs), fmt.Sprintf("%.2fx", ratio), fmt.Sprintf("%gx%s", target, missed(ratio < target)))
}

func missed(so bool) string {
	if so {
		return ", **missed**"
	}
	return ""
}

func asRate(each time.Duration) string { return humanize.Comma(int64(time.Second/each)) + "/s" }

func asTime(d time.Duration) string { return humanize.SIWithDigits(d.Seconds(), 1, "s") }

func newDir() string { return must(os.MkdirTemp(scratch, "d")) }

// check ends the run at an error: a figure from work that failed would mean nothing.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func require(holds bool, what string) {
	if !holds {
		log.Panic("not so: ", what)
	}
}
