package command_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/command"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/shared/cli/documents"
)

func FuzzRender(f *testing.F) {
	const (
		exporters = "---\n{apiVersion: nodetopology.openshift.io/v1, kind: NUMAResourcesOperator, metadata: {name: numaresourcesoperator}, spec: "
		scheduler = "---\n{apiVersion: nodetopology.openshift.io/v1, kind: NUMAResourcesScheduler, metadata: {name: numaresourcesscheduler}, spec: "
		mco       = "---\n{apiVersion: machineconfiguration.openshift.io/v1, metadata: {name: worker, labels: {a: b}}, "
		server    = "---\n{apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster}, spec: {tlsSecurityProfile: {type: Custom, custom: "
	)
	f.Add(uint8(0), exporters+"{podExcludes: [{namespace: 'a*', name: \"b\\nc\"}], nodeGroups: [{poolName: GPU_a, config: {infoRefreshPeriod: 5s}}, {poolName: b}]}}\n")
	f.Add(uint8(0), exporters+"{nodeGroups: [{poolName: $(NODE_NAME)}]}}\n")
	f.Add(uint8(0), scheduler+"{schedulerName: a, replicas: 2, cacheResyncPeriod: 2562047h, scoringStrategy: {resources: [{name: cpu, weight: 2}]}}}\n")
	f.Add(uint8(1), exporters+"{nodeGroups: [{machineConfigPoolSelector: {matchLabels: {a: b}}, annotations: {config.node.openshift-kni.io/selinux-policy: custom}}]}}\n"+
		mco+"kind: MachineConfigPool, spec: {nodeSelector: {matchLabels: {c: d}}, machineConfigSelector: {matchLabels: {e: f}}}}\n"+
		mco+"kind: KubeletConfig, spec: {machineConfigPoolSelector: {matchLabels: {a: b}}, kubeletConfig: {topologyManagerPolicy: restricted}}}\n")
	f.Add(uint8(1), scheduler+"{}}\n"+server+"{minTLSVersion: VersionTLS12, ciphers: [ECDHE-RSA-AES128-GCM-SHA256, $(A)]}}}}\n")
	f.Add(uint8(1), scheduler+"{}}\n"+server+"{minTLSVersion: $(A)}}}}\n")
	f.Add(uint8(2), exporters+"{nodeGroups: [{poolName: a}]}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: openshift-config-managed, name: a, labels: "+
		"{hypershift.openshift.io/kubeletconfig-config: 'true', hypershift.openshift.io/nodePool: a}}, data: {config: 'spec: {kubeletConfig: {topologyManagerScope: pod}}'}}\n")
	platforms := []string{"Kubernetes", "OpenShift", "HyperShift"}
	f.Fuzz(func(t *testing.T, platform uint8, files string) {
		var printed strings.Builder
		root := command.New()
		root.PersistentPreRunE = nil // It sets up logging, which a process can do only once.
		root.SetIn(strings.NewReader(files))
		root.SetOut(&printed)
		root.SetArgs([]string{"render", "-f", "-", "--platform-version=4.20", "--platform=" + platforms[int(platform)%len(platforms)]})
		if root.ExecuteContext(t.Context()) != nil {
			return
		}
		g := NewWithT(t)
		objects, err := documents.Split(strings.NewReader(printed.String()), "the output")
		g.Expect(err).NotTo(HaveOccurred())
		for _, object := range objects {
			expectOnlyText(g, object.JSON)
		}
	})
}

// expectOnlyText reads a printed object as the kubelet, the exporter and the scheduler would.
func expectOnlyText(g Gomega, printed []byte) {
	var object struct {
		metav1.PartialObjectMetadata
		Spec appsv1.DaemonSetSpec `json:"spec"`
		Data map[string]string    `json:"data"`
	}
	g.Expect(yaml.Unmarshal(printed, &object)).To(Succeed())
	if object.Kind == "ConfigMap" {
		var config exporterconfig.Config
		g.Expect(yaml.Unmarshal([]byte(object.Data[exporterconfig.FileName]), &config)).To(Succeed())
		g.Expect(config.Validate()).To(Succeed())
	}
	for _, container := range object.Spec.Template.Spec.Containers {
		words := container.Args
		for _, variable := range container.Env {
			words = append(words, variable.Value)
		}
		for _, word := range words {
			g.Expect(expansion.Expand(word, func(string) string { return "expanded" })).To(Equal(word))
			if _, version, isVersion := strings.Cut(word, "tls-min-version="); isVersion {
				g.Expect(cliflag.TLSVersion(version)).Error().NotTo(HaveOccurred())
			}
		}
	}
}
