package runner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	shell = "/bin/sh"
	// defaultPath is searched in an environment without PATH.
	defaultPath = "/usr/local/bin:/usr/bin:/bin"
)

// The exit codes that shells give.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignalled = 128
)

var errNotFound = errors.New("command not found")

// start starts a command in a process group of its own, and finds it as a shell would.
func start(args []string, stdout, stderr uintptr) (pid int, _ error) {
	attributes := &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{uintptr(syscall.Stdin), stdout, stderr}, Sys: &syscall.SysProcAttr{Setpgid: true},
	}
	failure := errNotFound
	for _, path := range candidates(args[0]) {
		pid, err := syscall.ForkExec(path, args, attributes)
		if errors.Is(err, syscall.ENOEXEC) { // a script without a #! line
			pid, err = syscall.ForkExec(shell, append([]string{shell, "--", path}, args[1:]...), attributes)
		}
		if err == nil {
			return pid, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return 0, failure
}

// candidates is not exec.LookPath, which has no default path, and takes a file without the x bit for a missing one.
func candidates(name string) (paths []string) {
	if strings.Contains(name, "/") {
		return []string{name}
	}
	search, set := os.LookupEnv("PATH")
	if !set {
		search = defaultPath
	}
	for dir := range strings.SplitSeq(search, ":") {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			paths = append(paths, path)
		}
	}
	return paths
}
