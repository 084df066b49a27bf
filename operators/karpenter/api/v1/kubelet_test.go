package v1

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

func TestKubeletSettingsSurviveTheGoType(t *testing.T) {
	for text, maxPods := range map[string]int32{
		`{"maxPods": 5, "cpuCFSQuota": false, "podPidsLimit": 9007199254740993, "logging": {"verbosity": 2}}`: 5,
		`{"MaxPods": 5}`:                        0,
		`{"maxPods": "five", "podsPerCore": 2}`: 0,
	} {
		g := NewWithT(t)
		var settings KubeletConfiguration
		g.Expect(json.Unmarshal([]byte(text), &settings)).To(Succeed())
		g.Expect(settings.MaxPods).To(Equal(maxPods))
		g.Expect(json.Marshal(settings.DeepCopy())).To(MatchJSON(text))
	}
}
