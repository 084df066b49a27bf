package rollout_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/readonly"
)

// The tests take turns on one cluster, each with a pool and a node of its own.
var (
	cluster  *testenv.Cluster
	machines *mco.Simulator
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	crds, err := mco.CRDs(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	testenv.Main(m, testenv.Options{CRDFiles: crds, AddToScheme: runtime.NewSchemeBuilder(mcfgv1.Install)}, func(started *testenv.Cluster) (err error) {
		cluster = started
		machines, err = mco.Start(ctx, cluster.Config, mco.Options{Delay: 10 * time.Millisecond})
		return errors.Join(err, cluster.Client.Create(ctx, mco.NewPool(mcp.WorkerPool)))
	})
}

// fixture is a custom pool and its one node, which have the same name.
type fixture struct {
	*WithT
	t    *testing.T
	name string
}

func newFixture(t *testing.T, name string) *fixture {
	t.Helper()
	f := &fixture{WithT: NewWithT(t), t: t, name: name}
	f.create(mco.NewPool(name))
	f.settle()
	f.create(mco.NewNode(name, mcp.WorkerPool, name))
	f.Eventually(func() int32 { return f.pool().Status.ReadyMachineCount }).Should(BeEquivalentTo(1))
	f.settle()
	return f
}

func (f *fixture) settle() {
	f.t.Helper()
	f.Expect(mcp.WaitForAllMCPStable(f.t.Context(), cluster.Client, mcp.AwaitRendering(), mcp.WithTimeout(testenv.Patience))).To(Succeed())
}

func (f *fixture) create(object client.Object) {
	f.t.Helper()
	f.Expect(cluster.Client.Create(f.t.Context(), object)).To(Succeed())
}

func (f *fixture) read(name string, into client.Object) {
	f.t.Helper()
	f.Expect(cluster.Client.Get(f.t.Context(), client.ObjectKey{Name: name}, into)).To(Succeed())
}

func (f *fixture) pool() *mcfgv1.MachineConfigPool {
	var pool mcfgv1.MachineConfigPool
	f.read(f.name, &pool)
	return &pool
}

func (f *fixture) node() *corev1.Node {
	var node corev1.Node
	f.read(f.name, &node)
	return &node
}

func (f *fixture) pause(paused bool) {
	f.t.Helper()
	patch := testenv.MergePatch(`{"spec":{"paused":%t}}`, paused)
	f.Expect(cluster.Client.Patch(f.t.Context(), f.pool(), patch)).To(Succeed())
}

// changePool gives the pool one more MachineConfig.
func (f *fixture) changePool() {
	f.create(mco.NewConfig("50-"+f.name, f.name, map[string]string{"/etc/" + f.name: "new"}))
}

// files returns those of the config that the node runs.
func (f *fixture) files() map[string]string {
	var config mcfgv1.MachineConfig
	f.read(f.node().Annotations["machineconfiguration.openshift.io/currentConfig"], &config)
	files, err := mco.Files(&config)
	f.Expect(err).NotTo(HaveOccurred())
	return files
}

func (f *fixture) kubeletSettings() string { return f.files()["/etc/kubernetes/kubelet.conf"] }

func (f *fixture) write(text string) string {
	path := filepath.Join(f.t.TempDir(), "settings.yaml")
	f.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func (f *fixture) command(args []string) testenv.Command {
	return testenv.Command{Path: testenv.Binary("kubectl-nodeworks"), Args: args, Env: []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + f.t.TempDir(), cli.EnvName("settle") + "=0s"}}
}

func (f *fixture) run(stdin string, args ...string) readonly.Result {
	f.t.Helper()
	return readonly.Run(f.t, f.command(args), stdin)
}

func (f *fixture) runChangingNothing(stdin string, args ...string) (result readonly.Result) {
	f.t.Helper()
	readonly.During(f.t, []readonly.Scope{{Cluster: cluster}}, func() { result = f.run(stdin, args...) })
	return result
}

// startUntil returns a running plugin once it has printed the text.
func (f *fixture) startUntil(text string, args ...string) *testenv.Process {
	f.t.Helper()
	process := cluster.StartForTest(f.t, f.command(args))
	f.Eventually(process.Log).Should(ContainSubstring(text))
	return process
}

func exits(code int, stdout, stderr string) OmegaMatcher {
	// As one matcher, a failure shows all that the command printed.
	return Satisfy(func(result readonly.Result) bool {
		return result.Code == code && regexp.MustCompile(stdout).MatchString(result.Stdout) && regexp.MustCompile(stderr).MatchString(result.Stderr)
	})
}
