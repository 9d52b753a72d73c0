package jobstore_test

import (
	"bytes"

	"jobsd/internal/jobstore/journal"
	"jobsd/internal/jobstore/snapshot"
)

// damageCase is a directory that must not start, and what a repair must make of it.
type damageCase struct {
	files   dirFiles
	message string
	// saved is the jobs after the repair, and issued the highest id that the directory ever gave.
	saved  string
	issued uint64
	// lossless says that the repair restores the jobs exactly.
	lossless bool
}

func damageCases(sp *specimen) map[string]damageCase {
	const jobsFile, ledgerFile, nextFile = snapshot.JobsFile, snapshot.LedgerFile, snapshot.NextFile
	jobs, ledger := sp.stopped[jobsFile], sp.stopped[ledgerFile]
	edited := func(old, replacement string) dirFiles {
		return withFile(sp.stopped, jobsFile, bytes.Replace(jobs, []byte(old), []byte(replacement), 1))
	}
	frames := journal.Frames(sp.crashed[sp.segment])
	inFrame := func(i int) int { return int(frames[i].End()) - 5 }
	zeroed := bytes.Clone(sp.crashed[sp.segment])
	clear(zeroed[frames[1].Offset:frames[1].End()])

	return map[string]damageCase{
		"empty jobs.json":      {withFile(sp.stopped, jobsFile, []byte{}), "jobs.json is damaged at line 1 (byte 0): the file is empty", "[]", 5, false},
		"NUL-filled jobs.json": {withFile(sp.stopped, jobsFile, make([]byte, len(jobs))), `jobs.json is damaged at line 1 (byte 0): it starts with "\x00"`, "[]", 5, false},
		"cut-off jobs.json":    {withFile(sp.stopped, jobsFile, jobs[:len(jobs)-30]), "jobs.json is damaged at line 4", "[1 3]", 5, false},
		"missing jobs.json":    {withFile(sp.stopped, jobsFile, nil), "jobs.json is damaged at byte 0: it is missing", "[]", 5, false},
		"unknown status":       {edited(`"failed"`, `"fbiled"`), `line 3 (byte 166): status: unknown status "fbiled"`, "[1 4]", 5, false},
		"one id twice":         {edited("job-000001", "job-000004"), "job-000004 appears twice", "[3 4 6]", 5, false},
		"a job without an id":  {edited(`"id":"job-000003",`, ""), "line 3 (byte 166): id: is required", "[1 4 6]", 5, false},

		"jobs.json lost under a journal":  {withFile(sp.crashed, jobsFile, []byte{}), "the file is empty", "[4 6 7]", 7, false},
		"older jobs.json under a journal": {withFile(sp.crashed, jobsFile, sp.early[jobsFile]), "the journal holds commits", "[3 4 6 7]", 7, false},

		"missing ledger":                 {withFile(sp.stopped, ledgerFile, nil), "ledger.json is damaged at byte 0: it is missing", "[1 3 4]", 5, true},
		"empty ledger":                   {withFile(sp.stopped, ledgerFile, []byte{}), "ledger.json is damaged at byte 0", "[1 3 4]", 5, true},
		"cut-off ledger":                 {withFile(sp.stopped, ledgerFile, ledger[:200]), "ledger.json is damaged at byte", "[1 3 4]", 5, true},
		"missing ledger under a journal": {withFile(sp.crashed, ledgerFile, nil), "ledger.json is damaged", "[3 4 6 7]", 7, true},
		"ledger of an earlier stop":      {withFile(sp.stoppedAgain, ledgerFile, ledger), "it is from a clean stop", "[3 4 6 7]", 7, true},
		"that, under a journal":          {withFile(sp.crashed, ledgerFile, ledger), "it is from a clean stop", "[3 4 6 7]", 7, true},
		"older ledger":                   {withFile(sp.crashed, ledgerFile, sp.early[ledgerFile]), ".wal is damaged at byte 0: it is missing", "[3 4 6 7]", 7, true},
		"older jobs.json, broken ledger": {withFile(withFlippedBit(sp.stopped, ledgerFile, 60), jobsFile, sp.early[jobsFile]), "ledger.json is damaged", "[1 3]", 5, false},

		"missing journal":         {withFile(sp.crashed, sp.segment, nil), sp.segment + " is damaged at byte 0: it is missing", "[1 3 4]", 7, false},
		"broken frame":            {withFlippedBit(sp.crashed, sp.segment, inFrame(0)), "is missing or broken", "[3 4 6 7]", 7, false},
		"zeroed frame":            {withFile(sp.crashed, sp.segment, zeroed), "is missing or broken", "[3 4 7]", 7, false},
		"two broken frames, last": {withFlippedBit(withFlippedBit(sp.crashed, sp.segment, inFrame(2)), sp.segment, inFrame(3)), "is missing or broken", "[1 3 4 6]", 7, false},

		"checkpoint without its file":    {withFile(sp.midway, nextFile, nil), "jobs.json.next is damaged", "[3 4 6 7]", 7, true},
		"checkpoint with half its file":  {withFile(sp.midway, nextFile, sp.midway[nextFile][:400]), "jobs.json.next is damaged", "[3 4 6 7]", 7, true},
		"checkpoint without its ledger":  {withFile(sp.midway, ledgerFile, nil), "ledger.json is damaged", "[3 4 6 7]", 7, true},
		"checkpoint, jobs.json restored": {withFile(sp.midway, jobsFile, sp.early[jobsFile]), "jobs.json.next holds jobs", "[3 4 6 7]", 7, true},
	}
}
