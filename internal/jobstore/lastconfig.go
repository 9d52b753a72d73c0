package jobstore

import (
	"io/fs"

	"github.com/go-json-experiment/json"

	"jobsd/internal/disk"
	"jobsd/internal/jobstore/snapshot"
)

// LastConfigFile returns the configuration file that a directory was last
// served with, as far as its ledger tells. Damage is for the load to report.
func LastConfigFile(fsys disk.FS) string {
	var ledger struct {
		ConfigFile string `json:"config_file"`
	}
	if content, err := fs.ReadFile(fsys, snapshot.LedgerFile); err != nil || json.Unmarshal(content, &ledger) != nil {
		return ""
	}
	return ledger.ConfigFile
}
