package plugin

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// Format is the value of -o. Empty means text for people.
type Format string

const (
	formatJSON Format = "json"
	formatYAML Format = "yaml"
)

// Report is what a command found. Its JSON form is what -o prints.
type Report interface {
	WriteText(text *Text)
}

// AddFormatFlag adds -o to a command.
func AddFormatFlag(command *cobra.Command) *Format {
	format := new(Format)
	command.Flags().VarP(format, "output", "o", "Print json or yaml in place of text.")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp)))
	return format
}

// Print writes the report to the command's output.
func (f *Format) Print(command *cobra.Command, report Report) error {
	var encoded []byte
	var err error
	switch *f {
	case formatJSON:
		encoded, err = json.MarshalIndent(report, "", "    ")
		encoded = append(encoded, '\n')
	case formatYAML:
		encoded, err = yaml.Marshal(report)
	default:
		text := NewText(command.OutOrStdout())
		report.WriteText(text)
		return text.Flush()
	}
	if err != nil {
		return fmt.Errorf("encoding the result: %w", err)
	}
	if _, err := command.OutOrStdout().Write(encoded); err != nil {
		return fmt.Errorf("printing the result: %w", err)
	}
	return nil
}

// Set implements pflag.Value.
func (f *Format) Set(value string) error {
	if *f = Format(value); *f != formatJSON && *f != formatYAML {
		return errors.New("use json or yaml")
	}
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "json|yaml" }
