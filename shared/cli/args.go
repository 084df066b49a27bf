package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// FillIn reads the arguments and environment of another process of ours as that process does. It sets
// only flags that are not set yet, and passes over arguments that are not among them.
func FillIn(flags *pflag.FlagSet, args []string, getenv func(string) string) error {
	open := pflag.NewFlagSet(flags.Name(), pflag.ContinueOnError)
	open.SetOutput(io.Discard)
	open.ParseErrorsAllowlist.UnknownFlags = true
	flags.VisitAll(func(f *pflag.Flag) {
		if !f.Changed {
			open.AddFlag(f)
		}
	})
	// With one dash, pflag would take a name that it does not know for a run of short flags.
	return errors.Join(open.Parse(withTwoDashes(args, func(string) bool { return true })), applyEnv(open, getenv))
}

// withTwoDashes rewrites -name=value as --name=value. The replaced components parse with Go's flag
// package, which takes both, so existing manifests hold both.
func withTwoDashes(args []string, isFlag func(name string) bool) []string {
	rewritten := slices.Clone(args)
	for i, arg := range rewritten {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "-"), "=")
		if strings.HasPrefix(arg, "-") && len(name) > 1 && name[0] != '-' && isFlag(name) {
			rewritten[i] = "-" + arg
		}
	}
	return rewritten
}
