package plugin

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
)

// PrintLong is Print for thousands of lines of text, where a write for each cell would take a fifth of the time.
func (f *Format) PrintLong(command *cobra.Command, report Report) error {
	if *f != "" {
		return f.Print(command, report)
	}
	buffered := bufio.NewWriter(command.OutOrStdout())
	text := NewText(buffered)
	text.coloured = printers.AllowsColorOutput(command.OutOrStdout())
	report.WriteText(text)
	if err := text.Flush(); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("printing the result: %w", err)
	}
	return nil
}
