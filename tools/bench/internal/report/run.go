// Package report gives the benchmark suites one shape and one way to print their figures.
package report

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// Suite measures one component beside its peer.
type Suite struct {
	// Name picks the suite on the command line.
	Name string
	// Peer names what ours is compared with.
	Peer string
	// Run adds a row for each thing it measures. A missed target is a row, not an error.
	Run func(context.Context, *Run) error
}

// Options are what the command line asks of every suite.
type Options struct {
	// Alone leaves out the peers.
	Alone bool
	// Rounds is how often to repeat the work of which a median is taken.
	Rounds int
	// ProfileDir, unless empty, gets CPU profiles of our programs.
	ProfileDir string
}

// Run is one suite at one size: what is asked of it, and what it finds.
type Run struct {
	Options
	Suite string
	// Size multiplies the work.
	Size float64

	rows  []Row
	costs []cost
}

// Sized returns a count of the suite's usual work at the size of this run.
func (r *Run) Sized(count int) int { return max(1, int(float64(count)*r.Size)) }

// ProfileFlags returns the flags that make one of our programs leave a CPU profile, if that was asked for.
// The program writes it as it ends, so it must be stopped, not killed.
func (r *Run) ProfileFlags(part string) []string {
	if r.ProfileDir == "" {
		return nil
	}
	return []string{fmt.Sprintf("--%s=%s", cli.CPUProfileFlag, filepath.Join(r.ProfileDir, fmt.Sprintf("%s-%s-%gx.pprof", r.Suite, part, r.Size)))}
}
