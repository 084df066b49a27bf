package v1

import (
	"encoding/json"
	"maps"
	"testing"

	. "github.com/onsi/gomega"
)

// One class that cannot be decoded would stop all from being listed, and a setting that is lost would replace nodes.
func FuzzKubeletConfiguration(f *testing.F) {
	for _, seed := range []string{
		`{"maxPods":5,"podPidsLimit":9007199254740993,"systemReserved":{"cpu":"1"}}`, `{"maxPods":"many","cpuCFSQuota":false}`,
		`{"MaxPods":5,"maxPods":0,"evictionHard":{},"podsPerCore":null}`, `{"evictionMaxPodGracePeriod":5000000000}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var fields map[string]any
		if json.Unmarshal(text, &fields) != nil || fields == nil {
			t.Skip()
		}
		// An API server writes what it has decoded, and prunes a null in a map of strings.
		for _, value := range fields {
			entries, _ := value.(map[string]any)
			maps.DeleteFunc(entries, func(_ string, entry any) bool { return entry == nil })
		}
		stored, _ := json.Marshal(fields)
		g := NewWithT(t)
		var settings KubeletConfiguration
		g.Expect(json.Unmarshal(stored, &settings)).To(Succeed())
		g.Expect(json.Marshal(settings)).To(MatchJSON(stored))
	})
}
