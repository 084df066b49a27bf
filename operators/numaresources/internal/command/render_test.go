package command_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// run runs the command to its end, with no cluster unless args name one.
func run(t *testing.T, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	command := operatorCommand(NewWithT(t), args...)
	process := exec.CommandContext(t.Context(), command.Path, command.Args...)
	var out, messages bytes.Buffer
	process.Env, process.Stdin, process.Stdout, process.Stderr = command.Env, strings.NewReader(stdin), &out, &messages
	if err := process.Run(); (err != nil) != (messages.Len() > 0) {
		t.Fatalf("exit %v with messages %q", err, messages.String())
	}
	return out.String(), messages.String()
}

func TestRenderPrintsWhatTheOperatorWrites(t *testing.T) {
	f := newFixture(t)
	f.openShift("4.17.2", "worker")
	f.create(kubeletConfig("numa", "worker", `{"topologyManagerPolicy": "restricted"}`))
	_, err := cluster.Kubectl(f.ctx, "apply", "--filename", testenv.RepoFile("manifests/numaresources/samples"))
	f.must(err)
	f.start()
	await(f, f.daemonSet("worker"))
	await(f, f.deployment())
	f.settle()

	inputs, err := cluster.Kubectl(f.ctx, "get", "numaresop,numaressched,mcp,kubeletconfig,clusterversion,infrastructure,clusteroperator,apiserver", "--output=yaml")
	f.must(err)
	output, messages := run(t, inputs, "render", "-f", "-", "--image-exporter="+ownImage, "--image-scheduler="+ownImage)
	f.Expect(messages).To(BeEmpty())

	printed, written := map[string]any{}, map[string]any{}
	note := func(into map[string]any, document []byte) {
		var object unstructured.Unstructured
		f.must(yaml.Unmarshal(document, &object))
		object.SetResourceVersion("")
		object.SetUID("")
		into[object.GetKind()+" "+object.GetName()] = object.Object
	}
	for document := range strings.SplitSeq(strings.TrimPrefix(output, "---\n"), "\n---\n") {
		note(printed, []byte(document+"\n"))
	}
	for _, write := range f.writes() {
		if bytes.Contains(write.Body, []byte(`"apiVersion"`)) && !bytes.Contains(write.Body, []byte("managedFields")) {
			note(written, write.Body)
		}
	}
	f.Expect(printed).To(And(HaveKey("MachineConfig 51-numaresourcesoperator-worker"), BeComparableTo(written)))

	detected, _ := run(t, "", "--detect-platform-only", "--kubeconfig="+cluster.Kubeconfig)
	f.Expect(detected).To(Equal("platform=OpenShift version=4.17\n"))
}

func TestCommandErrorsNameTheCause(t *testing.T) {
	g := NewWithT(t)
	const header = "{apiVersion: nodetopology.openshift.io/v1, kind: NUMAResourcesOperator, metadata: {name: numaresourcesoperator}, spec: "
	const worker = header + "{nodeGroups: [{poolName: worker}]}}"
	for _, c := range []struct{ input, args, want string }{
		{"{apiVersion: v1, kind: Node, metadata: {name: node}}", "render -f -", "NUMAResourcesOperator or NUMAResourcesScheduler"},
		{header + "{nodeGroup: []}}", "render -f -", "nodeGroup"},
		{header + "{nodeGroups: [{poolName: worker, config: {podsFingerprinting: disabled}}]}}", "render -f -", "nodeGroups[0].config.podsFingerprinting"},
		{
			"{apiVersion: nodetopology.openshift.io/v1, kind: NUMAResourcesScheduler, metadata: {name: numaresourcesscheduler}, spec: {preemptionMode: enabled}}",
			"render -f -", "spec.preemptionMode",
		},
		{
			"{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: numa}, spec: {kubeletConfig: {topologyManagerPolcy: none}}}",
			"render -f -", `KubeletConfig numa: kubelet settings: unknown field "topologyManagerPolcy"`,
		},
		{worker, "render -f - --platform=openshift", "ClusterOperator openshift-apiserver"},
		{worker, "render -f - --platform=openshift --platform-version=v4.18", `no MachineConfigPool "worker"`},
		{worker, "render -f - --platform=rancher", "not Kubernetes, OpenShift or HyperShift"},
		{worker, "render -f - --platform-version=new", "--platform-version"},
		{worker, "render -f - --pool-label=a=b", "--pool-label"},
		{"", "-render", "render -f FILE"},
		{"", "--kubeconfig=" + cluster.Kubeconfig + " --platform=kubernetes", "set PODNAME"},
	} {
		output, messages := run(t, "---\n"+c.input, strings.Fields(c.args)...)
		g.Expect(output).To(BeEmpty())
		g.Expect(messages).To(ContainSubstring(c.want), c.args)
	}
}
