package main

import (
	"errors"
	"fmt"
	"strings"

	"jobsd/internal/daemon"
	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

type repairCommand struct {
	configFlag
	jsonFlag
}

func (repairCommand) Help() string {
	return `Stop the daemon first. The files are copied into set-aside/ before anything changes, nothing is pruned, and a whole
directory is left as it is. Saved jobs are masked by the configuration that the directory was last served with, or by --config.

Example:

	jobsd repair --dir /var/lib/jobsd`
}

func (c *repairCommand) Run(env *environment) (err error) {
	dir, err := env.openDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	settings, err := daemon.ConfigOf(dir, c.Config)
	if err != nil {
		return fmt.Errorf("%w\nrepair masks what it saves by the configuration, which --config FILE or --config /dev/null replaces", err)
	}
	if err := becomeOwner(dir.Path()); err != nil {
		return err
	}
	if err := dir.Lock(); errors.Is(err, disk.ErrLocked) {
		return fmt.Errorf("%w: stop the daemon first", err)
	} else if err != nil {
		return err
	}
	report, err := jobstore.Repair(storeOptions(dir, &settings))
	if err != nil {
		return fmt.Errorf("%s: %w", dir.Path(), err)
	}
	if c.JSON {
		return printJSON(env.stdout, report)
	}
	printRepair(env, dir.Path(), report)
	return nil
}

func printRepair(env *environment, dir string, report *jobstore.Repaired) {
	jobs := observe.Count(report.Jobs, "job")
	if report.Damage == "" {
		say(env.stdout, fmt.Sprintf("The history in %s is whole, with %s. Nothing was changed.", dir, jobs))
		return
	}
	say(env.stdout, report.Damage+".")
	say(env.stdout, fmt.Sprintf("Saved %s. The next id is %s.", jobs, report.NextID))
	for _, loss := range report.Lost {
		place := loss.File
		if loss.Line > 0 {
			place += fmt.Sprintf(", line %d", loss.Line)
		} else if loss.Offset > 0 {
			place += fmt.Sprintf(", byte %d", loss.Offset)
		}
		if loss.Bytes > 0 {
			place += ", " + observe.Count(loss.Bytes, "byte")
		}
		if len(loss.IDs) > 0 {
			place += ", with " + listIDs(loss.IDs)
		}
		say(env.stdout, "Not saved: "+place+": "+loss.Problem+".")
	}
	if len(report.StillRemoved) > 0 {
		say(env.stdout, "Left out, because jobsd had removed them: "+listIDs(report.StillRemoved)+".")
	}
	for _, moved := range report.Renumbered {
		was := "no id"
		if moved.From != 0 {
			was = "the same id as " + moved.From.String()
		}
		say(env.stdout, fmt.Sprintf("A job with %s is now %s.", was, moved.To))
	}
	for _, name := range report.SetAside {
		say(env.stdout, "Kept as it was, unmasked, for "+observe.Span(jobstore.SetAsideTTL)+": "+name)
	}
	say(env.stdout, "The next start applies the policy; `jobsd plan` shows what that keeps.")
}

// listIDs names the first few ids. The JSON has them all.
func listIDs(ids []job.ID) string {
	const few = 10
	var names []string
	for _, id := range ids[:min(len(ids), few)] {
		names = append(names, id.String())
	}
	if len(ids) > few {
		names = append(names, fmt.Sprintf("and %d more", len(ids)-few))
	}
	return strings.Join(names, ", ")
}
