// Package config turns the YAML configuration file into validated values.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"unicode/utf8"

	"jobsd/internal/prune"
	"jobsd/internal/redact"
)

// Config is everything that the file can set.
type Config struct {
	// File is the absolute path that was read: "" when there was none, or it was os.DevNull.
	File   string
	Listen string
	// PublicURL is nil when unset. Its path has no trailing slash.
	PublicURL *url.URL
	// AllowedHosts are in lower case, without port or brackets.
	AllowedHosts   []string
	TLS            TLS
	AllowPlainHTTP bool
	Policy         prune.Policy
	Archive        Archive
	Redact         redact.Options
	Shared         Shared
}

// TLS names the files of the listener's certificate: both, or neither.
type TLS struct{ Cert, Key string }

// Archive says where finished logs are copied. At most one field is set.
type Archive struct {
	Dir string
	S3  *S3
}

// S3 is a bucket for archived logs.
type S3 struct {
	Bucket, Prefix, Region, Endpoint string
	// IAM allows asking the machine's metadata service for credentials.
	IAM bool
}

// Shared holds the absolute paths by which all users report to a system-wide daemon.
type Shared struct{ Socket, Spool string }

// Default is the configuration of an empty file.
func Default() Config {
	return Config{Listen: "127.0.0.1:7420", Policy: prune.Default(), Redact: redact.Options{Paths: true}}
}

// Find returns explicit unless it is "", else jobsd/config.yaml in the user's
// configuration directory if it exists, else "".
func Find(explicit string) string {
	dir, err := os.UserConfigDir()
	if explicit != "" || err != nil {
		return explicit
	}
	// A broken link is there and cannot be read: Load must say so, since the
	// defaults might remove jobs that the file keeps.
	path := filepath.Join(dir, "jobsd", "config.yaml")
	if _, err := os.Lstat(path); err != nil {
		return ""
	}
	return path
}

// Load reads the file at path. Both "" and os.DevNull give the defaults.
func Load(path string) (Config, error) {
	if path == "" || filepath.Clean(path) == os.DevNull {
		return Default(), nil
	}
	file, err := filepath.Abs(path)
	if err != nil {
		return Config{}, unreadable(path, err)
	}
	if !utf8.ValidString(file) {
		return Config{}, &Error{File: file, Problem: "its path is not UTF-8, so the directory could not remember it: move or rename it"}
	}
	f, err := os.Open(file)
	if err != nil {
		return Config{}, unreadable(file, err)
	}
	text, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return Config{}, unreadable(file, err)
	}
	return parse(file, text)
}

func unreadable(file string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: file, Problem: "cannot be read: " + err.Error()}
}

// Parse reads the text of a file. Relative paths in it stay relative.
func Parse(text []byte) (Config, error) { return parse("", text) }

func parse(file string, text []byte) (Config, error) {
	root, err := document(file, text)
	if err != nil {
		return Config{}, err
	}
	c := Default()
	c.File = file
	r := reader{file: file}
	c.schema()(entry{reader: &r}.child("", root, root))
	if len(r.problems) > 0 {
		return Config{}, errors.Join(r.problems...)
	}
	return c, nil
}

// Error is one thing that is wrong with a configuration. File, Line and Key are
// zero where they do not apply.
type Error struct {
	File    string
	Line    int
	Key     string
	Problem string
}

func (e *Error) Error() string {
	text := e.Problem
	if e.Key != "" {
		text = e.Key + ": " + text
	}
	if e.Line > 0 {
		text = fmt.Sprintf("line %d: %s", e.Line, text)
	}
	if e.File != "" {
		text = e.File + ": " + text
	}
	return text
}
