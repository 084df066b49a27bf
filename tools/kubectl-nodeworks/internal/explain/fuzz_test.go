package explain

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
)

func FuzzManifests(f *testing.F) {
	const pod = "{initContainers: [{name: a, restartPolicy: Always, resources: {limits: {a/b: 1}}}], containers: [{name: b, resources: {limits: {cpu: 2, memory: 1.1Gi}}}]}"
	f.Add("{apiVersion: v1, kind: Pod, metadata: {generateName: a}, spec: " + pod + "}")
	f.Add("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {template: {spec: " + pod + "}}}")
	f.Add("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {resources: {limits: {cpu: 4}}, containers: [{resources: {requests: {cpu: 1}}}]}}")
	f.Add("{apiVersion: v1, kind: ReplicationController, metadata: {name: a}}")
	f.Add("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{resources: {limits: {cpu: '1e-2000000000'}}}]}}")
	f.Fuzz(func(t *testing.T, text string) {
		subjects, _ := load(t.Context(), strings.NewReader(text), "default", []string{"-"})
		g := NewWithT(t)
		for _, subject := range subjects {
			// Defaulting must leave a pod that could exist.
			g.Expect(validate(&subject.pod.Spec)).To(Succeed())
			g.Expect(admission.NewPod(subject.pod).Shape()).To(Equal(admission.NewPod(subject.pod.DeepCopy()).Shape()))
		}
	})
}
