package plugin

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// NoCRD is the cause of a Gap whose API the cluster does not have.
const NoCRD = "the CRD is not installed"

// Gap is a resource that a command had to do without.
type Gap struct {
	What  string `json:"what"`
	Cause string `json:"cause"`
	// Effect says what the result lacks for it.
	Effect string `json:"effect,omitempty"`
}

// Gaps are all that a command had to do without.
type Gaps []Gap

// Tolerate records a failed read if a CRD or a permission is missing, and returns any other error.
func (g *Gaps) Tolerate(err error, resource, effect string) error {
	switch {
	case err == nil:
	case meta.IsNoMatchError(err):
		*g = append(*g, Gap{What: resource, Cause: NoCRD, Effect: effect})
	case apierrors.IsForbidden(err):
		*g = append(*g, Gap{What: resource, Cause: err.Error(), Effect: effect})
	default:
		return fmt.Errorf("reading %s: %w", resource, err)
	}
	return nil
}

// Has reports whether a resource could not be read.
func (g *Gaps) Has(resource string) bool {
	return slices.ContainsFunc(*g, func(gap Gap) bool { return gap.What == resource })
}

// WriteText implements Report.
func (g *Gaps) WriteText(text *Text) {
	for _, gap := range *g {
		text.Linef("%s %s, so %s: %s", Painted{Colour: Yellow, Text: "Could not read"}, gap.What, gap.Effect, gap.Cause)
	}
}

// Err ends a command with cli.ExitIncomplete if there is a gap.
func (g *Gaps) Err() error {
	if len(*g) == 0 {
		return nil
	}
	resources := make([]string, len(*g))
	for i, gap := range *g {
		resources[i] = gap.What
	}
	return cli.ExitError{Code: cli.ExitIncomplete, Message: "could not read " + strings.Join(resources, ", ")}
}
