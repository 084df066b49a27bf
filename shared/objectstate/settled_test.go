package objectstate

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestMemoryOfSettledObjectsIsBounded(t *testing.T) {
	g := NewWithT(t)
	applier, object := New(Config{}), &unstructured.Unstructured{Object: map[string]any{}}
	named := func(i int) *target { return &target{ref: Ref{Name: strconv.Itoa(i)}, manifest: object} }
	for i := range maxSettled + 1 {
		g.Expect(applier.remember(named(i), object, object)).To(Succeed())
	}
	_, oldest := applier.recall(named(0))
	_, next := applier.recall(named(1))
	g.Expect([]bool{oldest, next}).To(Equal([]bool{false, true}))
}
