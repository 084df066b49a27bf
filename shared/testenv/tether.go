package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// tetherScript becomes the program, under the same process ID, and leaves behind a watchdog that
// kills it once its parent is gone. A test that panics or times out runs no clean-up, and envtest
// offers no hook for a parent-death signal.
const tetherScript = `#!/bin/sh
(
	while kill -0 $$; do
		kill -0 $PPID || kill -9 $$
		sleep 1
	done
) </dev/null >/dev/null 2>&1 &
exec '%s' "$@"
`

// writeTether writes a script that runs program for no longer than this process lives, and returns its path.
func (c *Cluster) writeTether(program string) (string, error) {
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("%w (make test-deps builds it)", err)
	}
	dir, err := os.MkdirTemp(c.Dir, "run-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(program))
	script := fmt.Sprintf(tetherScript, strings.ReplaceAll(program, "'", `'\''`))
	// A child forked during the write would inherit the open file and make running it fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, []byte(script), 0o700)
}
