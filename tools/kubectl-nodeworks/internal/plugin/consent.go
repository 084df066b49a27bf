package plugin

import (
	"bufio"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// Consent is the user's permission to change the cluster.
type Consent struct {
	given bool
}

// AddConsentFlag adds --yes to a command.
func AddConsentFlag(command *cobra.Command) *Consent {
	consent := &Consent{}
	command.Flags().BoolVarP(&consent.given, "yes", "y", false, "Go ahead without asking.")
	return consent
}

// Ask returns nil only if the user gave --yes or now answers yes.
func (c *Consent) Ask(command *cobra.Command, question string) error {
	if c.given {
		return nil
	}
	command.PrintErrf("%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		// The end of the input is no answer, and so a no.
		line, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-command.Context().Done():
		return context.Cause(command.Context())
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
		return cli.ExitError{Code: cli.ExitNo, Message: "nothing was changed; answer yes, or give --yes, to go ahead"}
	}
}
