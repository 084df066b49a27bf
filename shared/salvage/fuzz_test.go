package salvage_test

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/shared/salvage"
)

// A Node stands for a custom resource here: it has times, amounts, 32-bit numbers, maps and lists.
func FuzzListSurvivesAnyItem(f *testing.F) {
	for status, field := range map[string]string{
		`{"capacity":{"cpu":"4"},"phase":"1e-2000000000"}`:                            "",
		`{"capacity":{"cpu":"1e1.5","memory":"1Gi"}}`:                                 "status.capacity.cpu",
		`{"capacity":{"cpu":"1e-2000000000"}}`:                                        "status.capacity.cpu",
		`{"conditions":[{"type":"A"},{"lastTransitionTime":"2026-01-01t00:00:00z"}]}`: "status.conditions[1].lastTransitionTime",
		`{"daemonEndpoints":{"kubeletEndpoint":{"Port":5000000000}}}`:                 "status.daemonEndpoints.kubeletEndpoint.Port",
		`{"volumesInUse":["a",{"b":1}],"phase":[]}`:                                   "status.phase",
	} {
		f.Add(status)
		if got := decodeList(NewWithT(f), status)[1].Annotations[salvage.Annotation]; got != field {
			f.Errorf("%s: the field named is %q, not %q", status, got, field)
		}
	}
	f.Fuzz(func(t *testing.T, status string) {
		var value any
		if json.Unmarshal([]byte(status), &value) != nil {
			t.Skip()
		}
		// An API server writes what it has decoded.
		stored, _ := json.Marshal(value)
		g := NewWithT(t)
		nodes := decodeList(g, string(stored))
		g.Expect(nodes).To(HaveExactElements(HaveField("Name", "a"), HaveField("Name", "b"), HaveField("Name", "c")))
		g.Expect(nodes[1].Spec.ProviderID).To(Equal("kept"))
		g.Expect(nodes[2].Annotations).To(BeEmpty())
		g.Expect(nodes[2].Status.Capacity.Memory().Value()).To(BeEquivalentTo(1<<62 + 1))
	})
}

func decodeList(g Gomega, status string) []corev1.Node {
	scheme := runtime.NewScheme()
	g.Expect(corev1.AddToScheme(scheme)).To(Succeed())
	serializer := salvage.Config(&rest.Config{}, scheme, corev1.SchemeGroupVersion).NegotiatedSerializer
	decoder, err := runtime.NewClientNegotiator(serializer, corev1.SchemeGroupVersion).Decoder(runtime.ContentTypeJSON, nil)
	g.Expect(err).NotTo(HaveOccurred())
	const node = `{"apiVersion":"v1","kind":"Node","metadata":{"name":%q},"spec":{"providerID":"kept"},"status":%s}`
	var list corev1.NodeList
	g.Expect(decoder.Decode(fmt.Appendf(nil, `{"apiVersion":"v1","kind":"NodeList","items":[`+node+","+node+","+node+`]}`,
		"a", "{}", "b", status, "c", `{"capacity":{"memory":4611686018427387905}}`), nil, &list)).Error().NotTo(HaveOccurred())
	return list.Items
}
