package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"

	"github.com/benbjohnson/clock"

	"jobsd/internal/auth"
	"jobsd/internal/config"
	"jobsd/internal/daemon"
	"jobsd/internal/disk"
	"jobsd/internal/jobstore"
	"jobsd/internal/observe"
)

type checkCommand struct {
	configFlag
	jsonFlag
}

func (checkCommand) Help() string {
	return `It changes nothing, and a daemon may be running. Without --config it checks the configuration that the directory was
last served with. It exits 1 when the directory is damaged, and else 2 when the configuration is refused.

Examples:

	jobsd check
	jobsd check --config new.yaml`
}

// checkResult is what check found.
type checkResult struct {
	OK  bool   `json:"ok"`
	Dir string `json:"dir"`
	// Inspection is nil when the directory does not exist, or cannot be read.
	Inspection  *jobstore.Inspection `json:"history,omitzero"`
	DirErrors   []string             `json:"dir_errors"`
	SetAside    []string             `json:"set_aside"`
	ConfigFile  string               `json:"config_file,omitzero"`
	ConfigError string               `json:"config_error,omitzero"`
}

func (c *checkCommand) Run(env *environment) error {
	place, err := env.place()
	if err != nil {
		return err
	}
	result := checkResult{Dir: place.Dir}
	// A configuration may be checked before its first start.
	dir, err := disk.OpenDir(place.Dir)
	if err != nil && (c.Config == "" || !errors.Is(err, fs.ErrNotExist)) {
		result.DirErrors = append(result.DirErrors, err.Error())
	}
	settings, err := daemon.ConfigOf(dir, c.Config)
	if err = cmp.Or(err, checkListener(&settings)); err != nil {
		result.ConfigError = err.Error()
	}
	if result.ConfigFile = settings.File; dir != nil {
		result.inspect(dir, &settings)
	}
	result.OK = result.DirErrors == nil && result.ConfigError == ""

	if !c.JSON {
		result.print(env)
	} else if err := printJSON(env.stdout, result); err != nil {
		return err
	}
	switch {
	case result.DirErrors != nil:
		return exitCode(exitFailed)
	case result.ConfigError != "":
		return exitCode(exitUsage)
	}
	return nil
}

func storeOptions(dir *disk.Dir, settings *config.Config) jobstore.Options {
	return jobstore.Options{FS: dir, Clock: clock.New(), Settings: daemon.Settings(settings)}
}

func checkListener(settings *config.Config) error {
	if settings.TLS.Cert != "" {
		if _, err := tls.LoadX509KeyPair(settings.TLS.Cert, settings.TLS.Key); err != nil {
			return fmt.Errorf("%s: tls: %w", settings.File, err)
		}
	}
	return settings.CheckListen()
}

func (r *checkResult) inspect(dir *disk.Dir, settings *config.Config) {
	inspection, historyErr := jobstore.Inspect(storeOptions(dir, settings))
	if historyErr == nil {
		r.Inspection = &inspection
	}
	_, tokensErr := auth.OpenTokens(dir).List()
	names, setAsideErr := jobstore.SetAsideFiles(dir)
	r.SetAside = names
	for _, err := range []error{historyErr, tokensErr, setAsideErr, dir.Close()} {
		if err != nil {
			r.DirErrors = append(r.DirErrors, err.Error())
		}
	}
}

func (r *checkResult) print(env *environment) {
	if found := r.Inspection; found != nil {
		say(env.stdout, fmt.Sprintf("The history in %s is whole: %s, and the next id is %s.", r.Dir, observe.Count(found.Jobs, "job"), found.NextID))
		if found.Torn {
			say(env.stdout, "The journal's last commit is not whole. If a crash cut it short, the next start drops it.")
		}
		if found.Foreign {
			say(env.stdout, "jobsd did not write jobs.json. The next start adopts it; `jobsd plan` shows what that keeps.")
		}
	} else if r.DirErrors == nil {
		say(env.stdout, r.Dir+" does not exist yet.")
	}
	for _, name := range r.SetAside {
		say(env.stdout, name+" is an unmasked original. Delete it, or it goes after "+observe.Span(jobstore.SetAsideTTL)+".")
	}
	for _, problem := range r.DirErrors {
		say(env.stderr, "jobsd: "+r.Dir+": "+problem)
	}
	switch {
	case r.ConfigError != "":
		_, _ = fmt.Fprintln(env.stderr, "jobsd:", harmlessLines(r.ConfigError))
	case r.ConfigFile == "":
		say(env.stdout, "There is no configuration file, so the defaults apply.")
	default:
		say(env.stdout, "The configuration "+r.ConfigFile+" is valid.")
	}
}
