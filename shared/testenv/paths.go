package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// repoRoot is the nearest folder at or above the working directory that holds go.work.
// Source paths cannot tell, because builds use -trimpath.
var repoRoot = sync.OnceValue(func() string {
	start, _ := filepath.Abs(".")
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir
		}
	}
	return start
})

// RepoFile returns the absolute path of a file or folder of this repository.
func RepoFile(name string) string {
	return filepath.Join(repoRoot(), name)
}

// Binary returns the path of one of our binaries, as make build leaves it.
func Binary(name string) string {
	return RepoFile(filepath.Join("bin", name))
}

// Asset returns the path of etcd, kube-apiserver, kube-controller-manager, kube-scheduler or kubectl.
func Asset(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("KUBEBUILDER_ASSETS"), Binary("cluster")), name)
}

// ModuleFile returns the path of a file, such as a CRD, in the pinned version of a Go module.
func ModuleFile(ctx context.Context, module, name string) (string, error) {
	// With -json a failure is reported in the output too, and better than by the exit code.
	output, runErr := exec.CommandContext(ctx, "go", "mod", "download", "-json", module).Output()
	var download struct{ Dir, Error string }
	if err := json.Unmarshal(output, &download); err != nil {
		return "", fmt.Errorf("finding module %s: %w", module, cmp.Or(runErr, err))
	}
	if download.Error != "" {
		return "", fmt.Errorf("finding module %s: %s", module, download.Error)
	}
	return filepath.Join(download.Dir, name), nil
}
