package snapshot

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// SalvageLedger returns the entries of a damaged ledger that can still be read.
// No checksum vouches for them, so upload URLs, which grant access, and logs to
// delete, which destroy, are left out, and so is its place in the journal.
func SalvageLedger(content []byte) *Ledger {
	text, ledger := textOf(content), &Ledger{Stopped: true}
	ledger.Snapshot, _ = member[Checksum](text, "snapshot")
	ledger.LastID, _ = member[uint64](text, "last_id")
	if ledger.LastID > uint64(job.MaxID) {
		ledger.LastID = 0
	}
	ledger.ConfigFile, _ = member[string](text, "config_file")
	ledger.Totals, _ = member[history.Totals](text, "totals")
	for at := nextObject(text, 0); at >= 0; at = nextObject(text, at+1) {
		// Each kind of entry has a member that the others lack, or lacks one that they have.
		value := valueAt(text, at)
		if t, ok := entry[history.Tombstone](value); ok && t.ID != 0 && job.CheckStream(t.Stream) == nil && slices.Contains(prune.RemovalReasons, t.Reason) {
			ledger.Tombstones = append(ledger.Tombstones, &t)
		} else if stream, ok := entry[history.Stream](value); ok && stream.FirstSeen != 0 && job.CheckStream(stream.Name) == nil {
			ledger.Streams = append(ledger.Streams, &stream)
		} else if worker, ok := entry[history.Worker](value); ok && worker.LastSeen != 0 && job.CheckName("worker", worker.Name) == nil {
			ledger.Workers = append(ledger.Workers, worker)
		} else if input, ok := entry[history.Input](value); ok && input.UploadedAt != 0 {
			ledger.Inputs = append(ledger.Inputs, input)
		}
	}
	return ledger
}

// member decodes the value of the first member with a name.
func member[T any](text []byte, name string) (T, bool) {
	_, rest, _ := bytes.Cut(text, []byte(`"`+name+`":`))
	return entry[T](valueAt(rest, 0))
}

// entry decodes a value that is exactly a T, and one that can be stored and read again.
func entry[T any](text []byte) (value T, ok bool) {
	var decoded T
	if json.Unmarshal(text, &decoded, json.RejectUnknownMembers(true)) != nil {
		return value, false
	}
	stored, err := json.Marshal(&decoded)
	if err != nil || json.Unmarshal(stored, new(T)) != nil {
		return value, false
	}
	return decoded, true
}
