package snapshot

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/disk"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/jobstore/journal"
)

// Version is the format version of a directory.
const Version = 1

// Ledger is ledger.json. Replacing it is what commits a checkpoint.
type Ledger struct {
	// Journal is where replay starts.
	Journal journal.Position `json:"journal"`
	// Stopped says that nothing was written to the journal after this checkpoint.
	Stopped bool `json:"stopped,omitzero"`
	// Snapshot is the checksum of this checkpoint's jobs.json, and Previous of the one it replaces.
	Snapshot Checksum `json:"snapshot"`
	Previous Checksum `json:"previous_snapshot,omitzero"`
	history.Ledger
}

// envelope is the first line of the file. Its checksum covers the rest.
const envelope = `{"version":%d,"checksum":"%s",` + "\n"

// ErrNewerVersion says that a later release of jobsd wrote the directory.
var ErrNewerVersion = errors.New("a newer jobsd wrote it: upgrade jobsd, or restore a backup made by this version")

// Encode returns the file's content.
func (l *Ledger) Encode() ([]byte, error) {
	body, err := json.Marshal(l, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	body = append(body[1:], '\n')
	return append(fmt.Appendf(nil, envelope, Version, ChecksumOf(body)), body...), nil
}

// ReadLedger decodes the file's content. Its error is a DamageError or ErrNewerVersion.
func ReadLedger(content []byte) (*Ledger, error) {
	var file struct {
		Version  int      `json:"version"`
		Checksum Checksum `json:"checksum"`
		Ledger
	}
	err := json.Unmarshal(content, &file)
	damage := &disk.DamageError{File: LedgerFile}
	_, body, _ := bytes.Cut(content, []byte("\n"))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		damage.Offset, damage.Problem = syntax.ByteOffset, "not valid JSON: "+syntax.Err.Error()
	} else if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		damage.Offset, damage.Problem = semantic.ByteOffset, fmt.Sprintf("%s has a wrong value", semantic.JSONPointer)
	}
	switch {
	case file.Version > Version:
		return nil, fmt.Errorf("%s has format version %d, and this jobsd reads up to %d; %w", LedgerFile, file.Version, Version, ErrNewerVersion)
	case err != nil:
	case file.Version < 1:
		damage.Problem = "it has no format version"
	case file.Checksum != ChecksumOf(body):
		damage.Offset, damage.Problem = int64(len(content)-len(body)), "what follows does not match its checksum"
	default:
		return &file.Ledger, nil
	}
	return nil, damage
}
