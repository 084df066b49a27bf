package mcp_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

const kubeletFile = "/etc/kubernetes/kubelet.conf"

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	crds, err := mco.CRDs(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	testenv.Main(m, testenv.Options{CRDFiles: crds, AddToScheme: runtime.NewSchemeBuilder(mcfgv1.Install)}, func(started *testenv.Cluster) error {
		cluster = started
		return nil
	})
}

// fixture is an OpenShift cluster with the pools master and worker. Everything in it is cluster-scoped, so tests take turns.
type fixture struct {
	*WithT
	*mco.Simulator
	ctx   context.Context
	proxy *faultproxy.Proxy
	// client goes through the proxy, and is for the code under test.
	client client.WithWatch
}

func newFixture(t *testing.T, objects ...client.Object) *fixture {
	t.Helper()
	return newFixtureWith(t, mco.Options{}, objects...)
}

func newFixtureWith(t *testing.T, options mco.Options, objects ...client.Object) *fixture {
	t.Helper()
	f := newBareFixture(t)
	// Nodes come last, so that they are installed with their final config.
	var nodes []client.Object
	for _, object := range append(objects, mco.NewPool(mcp.MasterPool), mco.NewPool(mcp.WorkerPool)) {
		if _, isNode := object.(*corev1.Node); isNode {
			nodes = append(nodes, object)
		} else {
			f.create(object)
		}
	}
	options.Delay = 10 * time.Millisecond
	var err error
	f.Simulator, err = mco.Start(t.Context(), cluster.Config, options)
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(f.Wait)
	f.settle()
	f.create(nodes...)
	f.settle()
	return f
}

// newBareFixture has no machine config operator.
func newBareFixture(t *testing.T) *fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(log.IntoContext(t.Context(), logr.Discard()), testenv.Patience)
	t.Cleanup(cancel)
	f := &fixture{WithT: NewWithT(t), ctx: ctx}
	f.Eventually(f.empty).Should(BeEmpty())
	var err error
	f.proxy, err = faultproxy.Start(cluster.Config)
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(f.proxy.Close)
	f.client, err = client.NewWithWatch(f.proxy.Config(), client.Options{Scheme: cluster.Client.Scheme()})
	f.Expect(err).NotTo(HaveOccurred())
	return f
}

// empty deletes everything and returns what there was.
func (f *fixture) empty() []metav1.PartialObjectMetadata {
	found := f.everything()
	for _, object := range found {
		if len(object.Finalizers) > 0 {
			_ = cluster.Client.Patch(f.ctx, object.DeepCopy(), client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"finalizers":null}}`)))
		}
		_ = cluster.Client.Delete(f.ctx, &object)
	}
	return found
}

func (f *fixture) everything() (all []metav1.PartialObjectMetadata) {
	for _, example := range []client.Object{&corev1.Node{}, &mcfgv1.MachineConfigPool{}, &mcfgv1.KubeletConfig{}, &mcfgv1.MachineConfig{}} {
		kind, err := cluster.Client.GroupVersionKindFor(example)
		f.Expect(err).NotTo(HaveOccurred())
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		f.Expect(cluster.Client.List(f.ctx, list)).To(Succeed())
		for _, item := range list.Items {
			item.SetGroupVersionKind(kind)
			all = append(all, item)
		}
	}
	return all
}

// snapshot is every object's name, labels and annotations.
func (f *fixture) snapshot() (lines []string) {
	for _, object := range f.everything() {
		delete(object.Annotations, constants.MachineConfigDaemonReasonAnnotationKey)
		lines = append(lines, fmt.Sprint(object.Kind, " ", object.Name, object.Labels, object.Annotations))
	}
	return lines
}

// settle waits, without the waits under test, until the simulator has nothing left to do.
func (f *fixture) settle() {
	f.THelper()
	f.Eventually(func(g Gomega) {
		var kubeletConfigs mcfgv1.KubeletConfigList
		var configs mcfgv1.MachineConfigList
		var pools mcfgv1.MachineConfigPoolList
		var nodes corev1.NodeList
		for _, list := range []client.ObjectList{&kubeletConfigs, &configs, &pools, &nodes} {
			g.Expect(cluster.Client.List(f.ctx, list)).To(Succeed())
		}
		g.Expect(kubeletConfigs.Items).NotTo(ContainElement(HaveField("Status.Conditions", BeEmpty())))
		counts := map[string]int32{}
		for _, node := range nodes.Items {
			if pool, _ := mcp.PoolForNode(pools.Items, &node); pool != nil {
				counts[pool.Name]++
				g.Expect(node.Annotations).To(HaveKeyWithValue(constants.CurrentMachineConfigAnnotationKey, pool.Spec.Configuration.Name))
			}
		}
		for _, pool := range pools.Items {
			selector, _ := mcp.ConfigSelector(&pool)
			for _, config := range configs.Items {
				g.Expect(mcp.HasSource(pool.Status.Configuration, config.Name)).To(Equal(selector.Matches(labels.Set(config.Labels))))
			}
			g.Expect(pool.Status).To(And(HaveField("ObservedGeneration", pool.Generation), HaveField("ReadyMachineCount", counts[pool.Name])))
		}
	}).WithPolling(10 * time.Millisecond).Should(Succeed())
}

func (f *fixture) create(objects ...client.Object) {
	f.THelper()
	for _, object := range objects {
		f.Expect(cluster.Client.Create(f.ctx, object)).To(Succeed())
	}
}

func read[T any, P interface {
	*T
	client.Object
}](f *fixture, name string) P {
	f.THelper()
	object := P(new(T))
	f.Expect(cluster.Client.Get(f.ctx, client.ObjectKey{Name: name}, object)).To(Succeed())
	return object
}

func edit[T any, P interface {
	*T
	client.Object
}](f *fixture, name string, change func(P)) {
	f.THelper()
	f.Expect(retry.OnError(wait.Backoff{Steps: 1000, Duration: time.Millisecond}, apierrors.IsConflict, func() error {
		object := read[T, P](f, name)
		change(object)
		return cluster.Client.Update(f.ctx, object)
	})).To(Succeed())
}

func (f *fixture) pool(name string) *mcfgv1.MachineConfigPool {
	return read[mcfgv1.MachineConfigPool](f, name)
}

func (f *fixture) node(name string) *corev1.Node { return read[corev1.Node](f, name) }

// running returns the config that the node runs, and its files.
func (f *fixture) running(node string) (*mcfgv1.MachineConfig, map[string]string) {
	f.THelper()
	config := read[mcfgv1.MachineConfig](f, f.node(node).Annotations[constants.CurrentMachineConfigAnnotationKey])
	files, err := mco.Files(config)
	f.Expect(err).NotTo(HaveOccurred())
	return config, files
}

func (f *fixture) kubeletSettings(node string) string {
	f.THelper()
	_, files := f.running(node)
	return files[kubeletFile]
}

func (f *fixture) awaitCondition(pool string, kind mcfgv1.MachineConfigPoolConditionType) {
	f.THelper()
	f.Eventually(func() bool { return mcp.HasCondition(f.pool(pool), kind, corev1.ConditionTrue) }).Should(BeTrue())
}

// call is a function under test that runs in the background.
type call struct {
	*WithT
	progress chan mcp.Progress
	done     chan error
}

func (f *fixture) start(run func(mcp.Option) error) *call {
	c := &call{WithT: f.WithT, progress: make(chan mcp.Progress, 1000), done: make(chan error, 1)}
	go func() { c.done <- run(mcp.WithProgress(func(p mcp.Progress) { c.progress <- p })) }()
	return c
}

// waitsFor fails unless the call reports the text before it returns.
func (c *call) waitsFor(text string) mcp.Progress {
	c.THelper()
	for {
		select {
		case progress := <-c.progress:
			if strings.Contains(progress.Message, text) {
				return progress
			}
		case err := <-c.done:
			c.Fail(fmt.Sprintf("returned %v without waiting for %q", err, text))
		}
	}
}

func (c *call) result() error { return <-c.done }

func workerConfig(name string) *mcfgv1.MachineConfig {
	return mco.NewConfig(name, mcp.WorkerPool, map[string]string{"/etc/" + name: name})
}

func settings(json string) *mcfgv1.KubeletConfigSpec {
	return &mcfgv1.KubeletConfigSpec{KubeletConfig: &runtime.RawExtension{Raw: []byte(json)}}
}

func kubeletConfigFor(pool, name, json string) *mcfgv1.KubeletConfig {
	config := &mcfgv1.KubeletConfig{Name: name, Spec: *settings(json)}
	config.Spec.MachineConfigPoolSelector = &metav1.LabelSelector{MatchLabels: map[string]string{mco.PoolLabelPrefix + pool: ""}}
	return config
}
