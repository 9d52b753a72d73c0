// Package snapshot owns the formats of the two files that a checkpoint writes:
// jobs.json, and the envelope of ledger.json.
package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/cespare/xxhash/v2"

	"jobsd/internal/job"
)

// The files of a checkpoint.
const (
	JobsFile   = "jobs.json"
	NextFile   = "jobs.json.next"
	LedgerFile = "ledger.json"
	// RepairedFile is to a repair what NextFile is to a checkpoint. NextFile may be one of its sources.
	RepairedFile = "jobs.json.repaired"
)

// Checksum tells one content of a file from another: its XXH64, in hex.
type Checksum string

// ChecksumOf returns content's.
func ChecksumOf(content []byte) Checksum { return formatChecksum(xxhash.Sum64(content)) }

func formatChecksum(sum uint64) Checksum { return Checksum(fmt.Sprintf("%016x", sum)) }

// Write writes jobs as a JSON array with one job on each line, so that it can
// be grepped, salvaged, and decoded on every core.
func Write(w io.Writer, jobs iter.Seq[*job.Record]) (Checksum, error) {
	hash := xxhash.New()
	out := bufio.NewWriterSize(io.MultiWriter(w, hash), 64<<10)
	// A bufio.Writer keeps its first error for Flush.
	_ = out.WriteByte('[')
	separator := "\n"
	for r := range jobs {
		_, _ = out.WriteString(separator)
		_, _ = out.Write(r.Line())
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]\n")
	err := out.Flush()
	return formatChecksum(hash.Sum64()), err
}

// Read decodes what Write wrote. The caller has compared the checksum.
func Read(content []byte) ([]*job.Record, error) {
	var values []Value
	var offset int64
	for line := range bytes.Lines(content) {
		if line[0] == '{' {
			values = append(values, Value{Text: bytes.TrimRight(line, ",\n"), Offset: offset})
		}
		offset += int64(len(line))
	}
	return parseAll(content, values, job.ParseRecord)
}

// parseAll parses values on every core. Its error is the first in the text.
func parseAll[T any](text []byte, values []Value, parse func([]byte) (T, error)) ([]T, error) {
	parsed := make([]T, len(values))
	failures := make([]error, runtime.GOMAXPROCS(0))
	var parts sync.WaitGroup
	for part := range failures {
		parts.Go(func() {
			for i := len(values) * part / len(failures); i < len(values)*(part+1)/len(failures); i++ {
				value, err := parse(values[i].Text)
				if err != nil {
					failures[part] = errorAt(text, values[i].Offset, err.Error())
					return
				}
				parsed[i] = value
			}
		})
	}
	parts.Wait()
	return parsed, cmp.Or(failures...)
}
