package brief_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

func TestTextIsNeverCutInsideACharacter(t *testing.T) {
	g := NewWithT(t)
	g.Expect(brief.Text("ééé", 6)).To(Equal("ééé"))
	g.Expect(brief.Text("éééé", 6)).To(Equal("é..."))
}

func TestListCountsWhatItLeavesOut(t *testing.T) {
	g := NewWithT(t)
	g.Expect(brief.List([]string{"a", "b"}, 2)).To(Equal("a, b"))
	g.Expect(brief.List([]string{"a", "b", "c"}, 2)).To(Equal("a, b and 1 more"))
}
