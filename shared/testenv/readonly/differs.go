package readonly

import (
	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// Differs matches the Result of a render --diff that found differences, and printed a match for each pattern. ^ and $ are of a line.
func Differs(patterns ...string) OmegaMatcher {
	matchers := []OmegaMatcher{HaveField("Code", cli.ExitNo)}
	for _, pattern := range patterns {
		matchers = append(matchers, HaveField("Stdout", MatchRegexp("(?m)"+pattern)))
	}
	return And(matchers...)
}
