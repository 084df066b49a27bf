package kubeletconfig_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	kjson "sigs.k8s.io/json"

	"github.com/nodeworks-operators/nodeworks/shared/kubeletconfig"
)

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{
		`{"maxPods":5,"cpuManagerPolicy":"static","evictionHard":{"memory.available":"1Gi"},"syncFrequency":"1m"}`,
		`{"maxpods":5}`, `{"systemReserved":{"gpu":"1"}}`, `{"topologyManagerScope":null}`, `{"syncFrequency":"soon"}`,
		`{"reservedMemory":[{"numaNode":0,"limits":{"memory":"1e-2000000000"}}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var settings kubeletconfig.Settings
		if json.Unmarshal([]byte(text), &settings) != nil {
			t.Skip()
		}
		g := NewWithT(t)
		if err := settings.Check(); err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("kubelet setting")))
			return
		}
		for name, value := range settings {
			if string(value) == "null" {
				delete(settings, name)
			}
		}
		passed, err := json.Marshal(settings)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(kjson.UnmarshalStrict(passed, &kubeletv1beta1.KubeletConfiguration{}, kjson.DisallowUnknownFields)).To(BeEmpty())
	})
}
