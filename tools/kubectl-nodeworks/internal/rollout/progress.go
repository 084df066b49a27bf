package rollout

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

const barWidth = 20

// startProgress returns what shows a wait's progress: redrawn in place on a terminal, and else as a line for each change.
func startProgress(out io.Writer) (show func(mcp.Progress), stop func()) {
	if file, isFile := out.(*os.File); isFile && os.Getenv("TERM") != "dumb" {
		width := func() int {
			columns, _, _ := term.GetSize(int(file.Fd()))
			return columns
		}
		if width() > 0 {
			return startScreen(out, width)
		}
	}
	return func(progress mcp.Progress) {
		text := plugin.NewText(out)
		text.Linef("%s %s", time.Now().Format(time.RFC3339), progress.Message)
		_ = text.Flush() // The rollout matters more than its log.
	}, func() {}
}

// startScreen also redraws each second, so that a long reboot shows a clock that runs. Stopping wipes what it drew.
func startScreen(out io.Writer, width func() int) (show func(mcp.Progress), stop func()) {
	changes := make(chan mcp.Progress)
	var drawing sync.WaitGroup
	drawing.Go(func() {
		started, seconds := time.Now(), time.NewTicker(time.Second)
		defer seconds.Stop()
		var latest mcp.Progress
		var drawn int
		for open := true; open; {
			select {
			case latest, open = <-changes:
			case <-seconds.C:
			}
			drawn = redraw(out, drawn, frame(latest, time.Since(started)), width())
		}
	})
	return func(progress mcp.Progress) { changes <- progress }, func() {
		close(changes)
		drawing.Wait()
	}
}

func frame(progress mcp.Progress, elapsed time.Duration) string {
	if progress.Message == "" {
		return ""
	}
	var lines strings.Builder
	text := plugin.NewText(&lines)
	for _, pool := range progress.Pools {
		if pool.Machines <= 0 {
			continue // It calls itself updated, even while a node is on its way in.
		}
		filled := barWidth * int(min(max(pool.UpdatedMachines, 0), pool.Machines)) / int(pool.Machines)
		text.Linef("%s\t[%s%s]\t%d/%d\t%s", pool.Name, strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled),
			pool.UpdatedMachines, pool.Machines, string(pool.Phase))
	}
	text.Linef("[%s] %s", elapsed.Truncate(time.Second), progress.Message)
	_ = text.Flush() // A Builder takes everything.
	return lines.String()
}

// redraw replaces the lines last drawn, and returns how many there now are. None may wrap, or the count would be off.
func redraw(out io.Writer, drawn int, lines string, width int) int {
	const upAndWipe = "\x1b[A\x1b[2K"
	var screen strings.Builder
	screen.WriteString("\r" + strings.Repeat(upAndWipe, drawn))
	for line := range strings.Lines(lines) {
		fmt.Fprintf(&screen, "%.*s\n", max(width-1, 1), strings.TrimSuffix(line, "\n"))
	}
	_, _ = io.WriteString(out, screen.String())
	return strings.Count(lines, "\n")
}
