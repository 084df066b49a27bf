package cli

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnErrorKeepsItsLinesAndSteersNoTerminal(t *testing.T) {
	NewWithT(t).Expect(printableLines("a\x1b[2J\r\n\tb\u009b")).To(Equal("a [2J \n    b "))
}
