// Package e2e_test runs the operators as pods, installed as users install them, through their whole life.
package e2e_test

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	karpentersim "github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	schedulersim "github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	machinesim "github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// quiet is how long to watch for something that must not happen.
const quiet = 3 * time.Second

var (
	options site.Options
	cluster *site.Site
	// shortLease spares the suite two minutes wherever a leader goes without a word.
	shortLease = map[string]string{"NODEWORKS_LEADER_ELECT_LEASE_DURATION": "15s"}
)

func init() {
	flag.StringVar(&options.Cluster, "cluster", "", `"local", or the path of the kubeconfig of a cluster that may be spoilt.`)
	flag.StringVar(&options.OLM, "olm", "", "Folder with the programs olm, catalog and opm, to install through them on the local cluster.")
	flag.StringVar(&options.Registry, "registry", "localhost/nodeworks", "Prefix of the images' names.")
	flag.StringVar(&options.Version, "version", "0.0.1-e2e", "Version to install.")
	flag.StringVar(&options.NextVersion, "next-version", "0.0.2-e2e", "Version to upgrade to.")
	flag.StringVar(&options.Logs, "logs", testenv.RepoFile("dist/e2e-logs"), "Folder for the logs of failed specs.")
}

func TestE2E(t *testing.T) {
	if options.Cluster == "" {
		t.Skip("name a cluster with -cluster, or run make e2e")
	}
	klog.SetLogger(logr.Discard()) // the stand-ins' logs would bury the specs
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(testenv.Patience)
	SetDefaultEventuallyPollingInterval(testenv.PollInterval)
	SetDefaultConsistentlyDuration(quiet)
	SetDefaultConsistentlyPollingInterval(testenv.PollInterval)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Nodeworks")
}

var _ = BeforeSuite(func(ctx context.Context) {
	options.Kinds = slices.Concat(machinesim.Kinds, schedulersim.Kinds, karpentersim.Kinds, runtime.NewSchemeBuilder(numav1.AddToScheme, nrtv1alpha2.AddToScheme))
	var err error
	cluster, err = site.Open(ctx, options)
	DeferCleanup(cluster.Close)
	Expect(err).NotTo(HaveOccurred())
	AddReportEntry("Installed through OLM", cluster.HasOLM)
})

var _ = JustAfterEach(func(ctx context.Context) {
	if report := CurrentSpecReport(); report.Failed() {
		dir, err := cluster.KeepLogs(ctx, fmt.Sprintf("%s-%d", report.Labels()[0], report.LineNumber()))
		AddReportEntry("Logs", dir, ReportEntryVisibilityFailureOrVerbose)
		Expect(err).NotTo(HaveOccurred())
	}
})

// must returns a value that came with no error.
func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func create(ctx context.Context, objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		// Its CRD may be only moments old.
		Eventually(func() error { return cluster.Client.Create(ctx, object) }).Should(Succeed())
	}
}

// nodeworks runs the kubectl plugin, which must succeed, and returns its result.
func nodeworks(ctx context.Context, args ...string) string {
	GinkgoHelper()
	command := exec.CommandContext(ctx, testenv.Binary("kubectl-nodeworks"),
		append(args, "--kubeconfig="+cluster.Kubeconfig, "--yes", "--timeout="+testenv.Patience.String())...)
	command.Env, command.Stderr = []string{"HOME=" + cluster.Dir}, GinkgoWriter
	return string(must(command.Output()))
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{Name: name}
}

func noPodsIn(namespace string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		Namespace: namespace, Name: "no-pods",
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}},
	}
}

// current returns a function that reads the object anew, for Eventually.
func current[T client.Object](ctx context.Context, object T) func() (T, error) {
	return func() (T, error) {
		fresh := object.DeepCopyObject().(T)
		return fresh, cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), fresh)
	}
}

func patch(ctx context.Context, object client.Object, merge string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
}

func haveTrueCondition(kind string) OmegaMatcher {
	return HaveField("Status.Conditions", Satisfy(func(conditions []metav1.Condition) bool { return meta.IsStatusConditionTrue(conditions, kind) }))
}

func podUIDs(ctx context.Context, namespace string, labels map[string]string) []types.UID {
	GinkgoHelper()
	var uids []types.UID
	for _, pod := range must(cluster.Pods(ctx, namespace, labels)) {
		uids = append(uids, pod.UID)
	}
	return uids
}

// upgradeUnder does work over and over for as long as an operator's upgrade takes, and once more after it.
func upgradeUnder(ctx context.Context, operator *site.Operator, work func()) {
	GinkgoHelper()
	Expect(operator.CheckPods(ctx)).To(Succeed(), "before these pods and their logs go")
	upgraded := make(chan error, 1)
	go func() { upgraded <- operator.Upgrade(ctx) }()
	for work(); len(upgraded) == 0; work() {
		time.Sleep(100 * time.Millisecond)
	}
	Expect(<-upgraded).To(Succeed())
	work()
	Expect(operator.CheckPods(ctx)).To(Succeed())
}
