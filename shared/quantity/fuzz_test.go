package quantity_test

import (
	"regexp"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/shared/quantity"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"500m", "1.5Gi", "1e3", "-1E-999", "1e-2000000000", "+.5E+0009", "1.e9999", "e2000000000", "-E-9999", "1e1.5", "3fa1-12e45678"} {
		f.Add(seed)
	}
	huge := regexp.MustCompile(`^[+-]?[0-9.]*[eE][+-]?[0-9]{4,}$`)
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		if huge.MatchString(text) {
			g.Expect(quantity.HasHugeExponent([]byte(`{"cpu":` + strconv.Quote(text) + `}`))).To(BeTrue())
			g.Expect(quantity.Parse(text)).Error().To(MatchError(quantity.ErrHugeExponent))
			return
		}
		amount, err := quantity.Parse(text)
		expected, expectedErr := resource.ParseQuantity(text)
		g.Expect(err == nil).To(Equal(expectedErr == nil))
		g.Expect(amount.Cmp(expected)).To(BeZero())
	})
}

// Each false alarm costs a whole list a second decoding.
func TestUIDsAndDigestsAreNotAmounts(t *testing.T) {
	const object = `{"uid":"12e45678-1e23-4e56-8e90-123e45678901","image":"a@sha256:12e45678ab12e4567","name":"worker-1e-12345"}`
	NewWithT(t).Expect(quantity.HasHugeExponent([]byte(object))).To(BeFalse())
}
