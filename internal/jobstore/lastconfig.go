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
	content, err := fs.ReadFile(fsys, snapshot.LedgerFile)
	if err != nil {
		return ""
	}
	if json.Unmarshal(content, &ledger) != nil {
		return snapshot.SalvageLedger(content).ConfigFile
	}
	return ledger.ConfigFile
}
