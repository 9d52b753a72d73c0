package jobstore

import (
	"cmp"
	"io/fs"

	"github.com/go-json-experiment/json"

	"jobsd/internal/disk"
	"jobsd/internal/jobstore/snapshot"
)

// LastConfigFile returns the configuration file that a directory was last
// served with, as far as its ledger tells, or without a whole one its lock's
// note. Damage is for the load to report.
func LastConfigFile(fsys disk.FS) string {
	var ledger struct {
		ConfigFile string `json:"config_file"`
	}
	content, err := fs.ReadFile(fsys, snapshot.LedgerFile)
	if err != nil || json.Unmarshal(content, &ledger) != nil {
		return cmp.Or(snapshot.SalvageLedger(content).ConfigFile, disk.LockNote(fsys))
	}
	return ledger.ConfigFile
}
