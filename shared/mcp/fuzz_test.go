package mcp

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func FuzzMachineConfig(f *testing.F) {
	const head = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata: {name: a}\n"
	f.Add(head + "spec: {config: {storage: {files: [{path: /a, contents: {source: 'data:,b'}}]}}}")
	f.Add(head + "spec: {config: {storage: 5}}")
	f.Add(head + "---\n" + head)
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		config, err := DecodeMCYaml(text)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("MachineConfig")))
			return
		}
		included, err := includesFiles(config, config)
		g.Expect(included).To(Equal(err == nil))
	})
}

func FuzzTuningRecord(f *testing.F) {
	for _, seed := range []string{`{"pool":"tuned","removedLabels":{"node-role.kubernetes.io/cnf":""}}`, `{"pool":""}`, "null", "{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		node := &corev1.Node{Annotations: map[string]string{TuningAnnotation: text}}
		moved, err := recordOn(node)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(TuningAnnotation)))
			return
		}
		home := moved.undone(node)
		away := moved.applied(home)
		again, err := recordOn(away)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.undone(away).Labels).To(HaveLen(len(home.Labels)))
		for key, value := range home.Labels {
			g.Expect(again.undone(away).Labels).To(HaveKeyWithValue(key, value))
		}
	})
}

func FuzzOverlay(f *testing.F) {
	f.Add(`{"maxPods":5,"evictionHard":{"a":"1"},"syncFrequency":"0s"}`, `{"maxPods":null,"evictionHard":{"b":"2"},"podPidsLimit":7}`)
	f.Add(`null`, `[]`)
	f.Fuzz(func(t *testing.T, present, given string) {
		spec := func(settings string) *mcfgv1.KubeletConfigSpec {
			return &mcfgv1.KubeletConfigSpec{KubeletConfig: &runtime.RawExtension{Raw: []byte(settings)}}
		}
		var wanted, got map[string]any
		if json.Unmarshal([]byte(given), &wanted) != nil {
			t.Skip()
		}
		merged, err := overlay(spec(present), spec(given))
		if err != nil || json.Unmarshal(merged.KubeletConfig.Raw, &got) != nil {
			return
		}
		g := NewWithT(t)
		for name, value := range wanted {
			switch value.(type) {
			case nil:
				g.Expect(got).NotTo(HaveKey(name))
			case bool, float64:
				g.Expect(got).To(HaveKeyWithValue(name, value))
			}
		}
	})
}
