package handover_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpentersim "github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	schedulersim "github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	machinesim "github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

// The four operators share one cluster, and each has one test that takes it through its moves in turn.
var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	kinds := slices.Concat(machinesim.Kinds, schedulersim.Kinds, karpentersim.Kinds, runtime.NewSchemeBuilder(numav1.AddToScheme, olm.AddToScheme, configv1.Install, mcfgv1.Install))
	testenv.Main(m, testenv.Options{AddToScheme: kinds, APIServerFlags: map[string]string{"disable-admission-plugins": "ServiceAccount"}}, func(c *testenv.Cluster) error {
		cluster = c
		ctx := context.Background()
		crds, err := testenv.ModuleFile(ctx, "github.com/operator-framework/api", "crds/operators.coreos.com_")
		if err != nil {
			return err
		}
		return errors.Join(hypershift.Install(ctx, c),
			c.InstallCRDs(crds+"subscriptions.yaml", crds+"clusterserviceversions.yaml", crds+"catalogsources.yaml"))
	})
}

// user runs the built plugin through a proxy that sees each of its requests.
type user struct {
	*WithT
	t          *testing.T
	ctx        context.Context
	proxy      *faultproxy.Proxy
	kubeconfig string
}

type outcome struct {
	Code           int
	Stdout, Stderr string
	Writes         int
}

func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := &user{WithT: NewWithT(t), t: t, ctx: t.Context()}
	var err error
	u.proxy, err = faultproxy.Start(cluster.Config)
	u.must(err)
	t.Cleanup(u.proxy.Close)
	u.kubeconfig, err = cluster.WriteKubeconfig(u.proxy.Config(), "")
	u.must(err)
	return u
}

func (u *user) must(err error) {
	u.t.Helper()
	u.Expect(err).NotTo(HaveOccurred())
}

func (u *user) command(line string) *exec.Cmd {
	command := exec.CommandContext(u.ctx, testenv.Binary("kubectl-nodeworks"), slices.Insert(strings.Fields(line), 1, "--kubeconfig="+u.kubeconfig)...)
	command.Env = []string{cli.EnvName("timeout") + "=" + testenv.Patience.String(), "HOME=" + u.t.TempDir()}
	return command
}

func (u *user) answering(answer, line string) outcome {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	command, before := u.command(line), u.proxy.Count(faultproxy.Writes)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(answer), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		u.must(err)
	}
	u.t.Logf("$ %s\n%s%s", line, &stderr, &stdout)
	return outcome{Code: command.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String(), Writes: u.proxy.Count(faultproxy.Writes) - before}
}

func (u *user) run(line string) outcome {
	u.t.Helper()
	return u.answering("", line)
}

// interrupted presses Ctrl-C once the plugin has printed the text. Its input stays open, with no answer.
func (u *user) interrupted(line, text string) outcome {
	u.t.Helper()
	output := gbytes.NewBuffer()
	command, before := u.command(line), u.proxy.Count(faultproxy.Writes)
	command.Stdout, command.Stderr = output, output
	_, err := command.StdinPipe()
	u.must(errors.Join(err, command.Start()))
	u.Eventually(output.Contents).Should(ContainSubstring(text))
	u.must(command.Process.Signal(os.Interrupt))
	_ = command.Wait() // The outcome has the exit code.
	return outcome{Code: command.ProcessState.ExitCode(), Stderr: string(output.Contents()), Writes: u.proxy.Count(faultproxy.Writes) - before}
}

func exits(code int, words ...string) OmegaMatcher {
	matchers := []OmegaMatcher{HaveField("Code", code)}
	for _, part := range words {
		matchers = append(matchers, WithTransform(func(o outcome) string { return o.Stdout + o.Stderr }, ContainSubstring(part)))
	}
	return And(matchers...)
}

var writesNothing = HaveField("Writes", 0)

func (u *user) expectRefusal(line, why string) {
	u.t.Helper()
	u.Expect(u.run(line + " --yes")).To(And(exits(cli.ExitNo, "Refused:", why), writesNothing))
}

// cutOff runs a move whose later writes are refused.
func (u *user) cutOff(line string, allowed int) outcome {
	u.t.Helper()
	denial := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("cut off"))
	defer u.proxy.Inject(faultproxy.Match(faultproxy.Writes).After(allowed), faultproxy.Refuse(denial))()
	return u.run(line + " --yes")
}

// move makes a move the hard way: it is declined, then cut off after each of its writes, and at last repeated.
func (u *user) move(line string, planned ...string) {
	u.t.Helper()
	u.Expect(u.answering("n\n", line)).To(And(exits(cli.ExitNo, append(planned, "Go ahead?")...), writesNothing))
	var previous outcome
	for allowed := 1; ; {
		got := u.cutOff(line, allowed)
		if got.Code == 0 {
			break
		}
		u.Expect(got).To(exits(cli.ExitFailed, "cut off"))
		if got == previous { // a step of several writes
			allowed++
		}
		u.Expect(allowed).To(BeNumerically("<", 4), "the move gets no further")
		previous = got
	}
	u.Expect(u.run(line)).To(And(exits(0, "Nothing to do"), writesNothing))
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: named("", name)}
}

func (u *user) create(objects ...client.Object) {
	u.t.Helper()
	for _, object := range objects {
		// Its CRD may be only moments old.
		u.Eventually(func() error { return cluster.Client.Create(u.ctx, object) }).Should(Succeed())
	}
}

func (u *user) patch(like client.Object, format string, args ...any) {
	u.t.Helper()
	u.must(cluster.Client.Patch(u.ctx, like.DeepCopyObject().(client.Object), testenv.MergePatch(format, args...)))
}

// current reads an object anew. It returns nil for one that does not exist.
func current[T any, P interface {
	*T
	client.Object
}](u *user, like P,
) P {
	u.t.Helper()
	object := P(new(T))
	object.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	err := cluster.Client.Get(u.ctx, client.ObjectKeyFromObject(like), object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	u.must(err)
	return object
}

func TestBadCommandLinesAreNamed(t *testing.T) {
	u := newUser(t)
	for line, words := range map[string]string{
		"takeover":                               "name an operator",
		"handback machinesets --yes":             `"machinesets" is not an operator`,
		"takeover karpenter":                     "--hosted-cluster",
		"takeover karpenter -n default":          "namespace default has no HostedControlPlane",
		"handback karpenter --hosted-cluster no": `no hosted cluster is named "no"`,
		"takeover machineset --hosted-cluster a": "unknown flag",
		"takeover machineset --timeout 0s":       "--timeout must be above 0",
	} {
		u.Expect(u.run(line)).To(And(exits(cli.ExitFailed, words), writesNothing), line)
	}
	u.Expect(u.run("__complete handback k")).To(exits(0, "karpenter", "kube-scheduler"))
}
