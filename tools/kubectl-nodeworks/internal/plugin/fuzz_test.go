package plugin_test

import (
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// Text from a cluster can neither start a line or a column nor steer the terminal, whatever its Go type.
func FuzzLine(f *testing.F) {
	for _, seed := range []string{"één", "a\x1b[2J\x07", "a\nb\tc\r", "\u009b2J\x9b\xff", "a\u202eb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var shown strings.Builder
		lines := plugin.NewText(&shown)
		lines.Linef("%s %v %s %s %s %v %q %02d", text, errors.New(text), plugin.Painted{Text: text}, types.UID(text), types.NamespacedName{Name: text}, []string{text}, text, 5)
		g := NewWithT(t)
		g.Expect(lines.Flush()).To(Succeed())
		line, whole := strings.CutSuffix(shown.String(), " 05\n")
		g.Expect(whole && utf8.ValidString(line)).To(BeTrue(), "%q", line)
		g.Expect(strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) })).To(BeFalse(), "%q", line)
	})
}
