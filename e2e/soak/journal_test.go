package soak_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// logsDir differs by run, so that make test does not erase what a long soak has found.
func logsDir() string {
	return testenv.RepoFile(fmt.Sprintf("dist/soak-logs/seed-%d-%s", *seed, *duration))
}

// journal has every edit and fault, with the time as the operators log it.
type journal struct {
	mu     sync.Mutex
	file   *os.File
	counts map[string]int
}

// newJournal clears the logs of the last such run.
func newJournal() (*journal, error) {
	if err := errors.Join(os.RemoveAll(logsDir()), os.MkdirAll(logsDir(), 0o750)); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(logsDir(), "journal.txt"))
	return &journal{file: file, counts: map[string]int{}}, err
}

// note counts under kind, unless that is empty.
func (j *journal) note(kind, detail string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if kind != "" {
		j.counts[kind]++
	}
	fmt.Fprintln(j.file, time.Now().UTC().Format("15:04:05.000"), kind, detail)
}

func (j *journal) totals() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var totals strings.Builder
	totals.WriteString("In all:")
	for _, kind := range slices.Sorted(maps.Keys(j.counts)) {
		fmt.Fprintf(&totals, "\n%6d  %s", j.counts[kind], kind)
	}
	return totals.String()
}

// keepLogs writes the log of every process, the killed ones too, and says where.
func (s *soak) keepLogs(ctx context.Context) string {
	s.journal.note("", "the soak has failed")
	var errs []error
	for _, w := range []*world{s.faulty, s.clean} {
		if w.Site == nil || w.Cluster == nil {
			continue
		}
		dir, err := w.KeepLogs(ctx, "")
		logs, globErr := filepath.Glob(filepath.Join(w.Dir, "run-*", "*.log"))
		errs = append(errs, err, globErr)
		for i, log := range logs {
			content, err := os.ReadFile(log)
			errs = append(errs, err, os.WriteFile(filepath.Join(dir, fmt.Sprintf("process-%d-%s", i, filepath.Base(log))), content, 0o600))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Sprintf("Some logs are in %s; the others: %v", logsDir(), err)
	}
	return "The journal and all logs are in " + logsDir()
}
