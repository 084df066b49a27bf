package exporter

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// A file that is refused changes nothing, and any other gives settings that a topology can hold.
func FuzzSettingsFiles(f *testing.F) {
	for _, seed := range []string{
		"kubelet: {topologyManagerPolicy: restricted}\npodExclude: [{namespacePattern: 'a*', namePattern: '[b-c]'}]\nresourceExclude: {'*': [cpu]}",
		"topologyManagerScope: pod\ncpuManagerPolicyOptions: {full-pcpus-only: true}\nfeatureGates: {PodLevelResourceManagers: true}",
		"podExclude: [{namePattern: '['}]", "kubelet: {topologyManagerScope: node}", "topologyManagerPolicy: strict", "{",
	} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "config.yaml")
	f.Fuzz(func(t *testing.T, content []byte) {
		g, silent := NewWithT(t), klog.Logger{}
		g.Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
		file := configFile{path: path}
		if err := file.refresh(silent); err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(path)))
			g.Expect(file.config).To(BeZero())
		}
		file.config.ExcludesPod("a", "b")

		var settings kubeletSettings
		settings.readFile(silent, path)
		node := topology.Node{Extended: true, Kubelet: settings.resolve(file.config.Kubelet, "", "")}
		g.Expect(topology.Decode(node.Encode())).To(HaveField("Kubelet.TopologyManagerPolicy", node.Kubelet.TopologyManagerPolicy))
	})
}
