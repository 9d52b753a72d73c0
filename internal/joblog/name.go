package joblog

import (
	"crypto/rand"
	"regexp"
	"strings"

	"jobsd/internal/job"
)

// Dir holds the local logs, within the daemon's directory.
const Dir = "logs"

const (
	localSuffix     = ".jsonl"
	archivedSuffix  = localSuffix + ".gz"
	temporarySuffix = ".tmp"
)

// Key names one job's log, here and in the archive.
type Key struct {
	ID job.ID
	// Name is the job's job.Log.Name.
	Name string
}

// NewName returns a job.Log.Name that no other job, in any directory, has.
func NewName() string { return strings.ToLower(rand.Text()) }

func (k Key) stem() string     { return k.ID.String() + "." + k.Name }
func (k Key) local() string    { return Dir + "/" + k.stem() + localSuffix }
func (k Key) archived() string { return k.stem() + archivedSuffix }

// localName asks for a name as long as NewName's, which spares a person's "job-000123.old.jsonl".
var localName = regexp.MustCompile(`^(job-[0-9]{6,})\.([0-9a-z]{26,64})\.jsonl(\.tmp)?$`)

// ParseName recognises the entries of Dir that are logs, or what a crash left of rewriting one.
func ParseName(entry string) (key Key, temporary, ok bool) {
	parts := localName.FindStringSubmatch(entry)
	if parts == nil {
		return Key{}, false, false
	}
	id, err := job.ParseID(parts[1])
	return Key{ID: id, Name: parts[2]}, parts[3] != "", err == nil && id.String() == parts[1]
}
