// Package installed lets tests ask for programs that only root can install.
package installed

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips a test if one of the programs is missing, or in CI fails it. The message
// names Debian's packages.
func Need(t *testing.T, packages string, programs ...string) {
	t.Helper()
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			stop("%v; install %s", err, packages)
		}
	}
}
