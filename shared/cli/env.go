package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// EnvName returns the environment variable that sets a flag.
func EnvName(flag string) string {
	return "NODEWORKS_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// ApplyEnv sets each flag that the command line left out from its environment variable,
// because an OLM Subscription can set only the environment. An empty variable counts as unset.
func ApplyEnv(flags *pflag.FlagSet) error { return applyEnv(flags, os.Getenv) }

func applyEnv(flags *pflag.FlagSet, getenv func(string) string) error {
	var errs []error
	flags.VisitAll(func(f *pflag.Flag) {
		value := getenv(EnvName(f.Name))
		// These two ask for an answer instead of a run, and NODEWORKS_VERSION is a likely name for other uses.
		if value == "" || f.Changed || f.Name == "help" || f.Name == "version" {
			return
		}
		if err := flags.Set(f.Name, value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", EnvName(f.Name), err))
		}
	})
	return errors.Join(errs...)
}
