// Package exporter keeps one node's NodeResourceTopology current. Anything that may have changed
// the node wakes a single loop, which scans and writes only if the result differs from what is stored.
package exporter

import (
	"cmp"
	"context"
	"path/filepath"
	"sync/atomic"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/apiclient"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/kubeletapi"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/publish"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/serve"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/slim"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

const (
	// repairDelay keeps two exporters on one node from overwriting each other in a tight loop.
	repairDelay = time.Second
	// editDelay lets an editor finish with the config file.
	editDelay   = 100 * time.Millisecond
	stopTimeout = 5 * time.Second
)

type exporter struct {
	options Options
	metrics *metrics
	events  chan struct{}
	ready   atomic.Bool

	kubelet *kubeletapi.PodResources
	configz kubeletapi.Configz
	config  configFile
	pods    *apiclient.Watched[scan.PodState]
	node    *apiclient.Watched[nodeInfo]

	topology *publish.Topology
	// lease and gates are nil when not kept.
	lease *publish.Lease
	gates *publish.Gates

	// The rest belongs to the loop.
	session                                   *session
	lastStates                                podStates
	lastSettings                              topology.Kubelet
	lastNode                                  *topology.Node
	lastEncoded                               *nrtv1alpha2.NodeResourceTopology
	lastFingerprint                           string
	failingSince                              time.Time
	passProblem, configProblem, reportProblem problem
}

type nodeInfo struct {
	uid     types.UID
	kubelet kubeletapi.Endpoint
}

// Run exports the node's topology until ctx ends. It fails only on bad options or a bad config
// file; it waits for a kubelet, an API server or a CRD that is not there.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	if err := options.Validate(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	logger := klog.FromContext(ctx)
	e := &exporter{
		options: options,
		metrics: newMetrics(options.NodeName),
		events:  make(chan struct{}, 1),
		configz: kubeletapi.Configz{Cluster: cluster, CAFile: options.KubeletCAFile},
		config:  configFile{path: options.ConfigFile},
	}
	if err := e.config.refresh(logger); err != nil {
		return err
	}
	client, err := apiclient.New(cluster)
	if err != nil {
		return err
	}
	if e.kubelet, err = kubeletapi.NewPodResources(options.PodResourcesSocket); err != nil {
		return err
	}
	defer e.kubelet.Close()
	if err := serve.Metrics(ctx, options.Metrics, e.metrics.registry, client); err != nil {
		return err
	}
	if err := serve.Probes(ctx, options.ProbeAddress, e.ready.Load); err != nil {
		return err
	}
	if options.PodNamespace != "" && !options.NoPublish && !options.OneShot {
		e.lease = &publish.Lease{Client: client, Namespace: options.PodNamespace, Node: options.NodeName, Holder: cmp.Or(options.PodName, options.NodeName)}
		defer e.cutLease(ctx)
	}
	if options.PodNamespace != "" && options.PodName != "" && options.SetReadinessGates {
		e.gates = &publish.Gates{Client: client, Namespace: options.PodNamespace, Pod: options.PodName}
	}
	if err := e.watch(ctx, client); err != nil {
		return err
	}
	return e.loop(ctx)
}

// watch connects every source of change to the loop, and waits until the caches are filled or ctx ends.
func (e *exporter) watch(ctx context.Context, client *apiclient.Client) error {
	if e.options.NotifyFile != "" {
		if err := createNotifyFile(e.options.NotifyFile); err != nil {
			return err
		}
		watchPath(ctx, e.options.NotifyFile, e.wake)
	}
	// The directory, because a ConfigMap volume changes by swapping a link in it.
	watchPath(ctx, filepath.Dir(e.options.ConfigFile), e.wakeAfter(editDelay))
	go e.kubelet.Follow(ctx, e.wake)

	name, changed := e.options.NodeName, func(string) { e.wake() }
	e.pods = apiclient.Watch(ctx, client.Pods, "spec.nodeName", name, scan.StateOf, changed)
	// The Node's status changes when device plugins come and go.
	e.node = apiclient.Watch(ctx, client.Nodes, metav1.ObjectNameField, name, func(node *slim.Node) nodeInfo {
		return nodeInfo{uid: node.UID, kubelet: kubeletapi.EndpointOf(node)}
	}, changed)
	e.topology = publish.NewTopology(ctx, client, name, e.wakeAfter(repairDelay))

	klog.FromContext(ctx).Info("Reading this node's Node, pods and NodeResourceTopology", "node", name)
	for _, synced := range []<-chan struct{}{e.pods.Synced(), e.node.Synced(), e.topology.Synced()} {
		select {
		case <-synced:
		case <-ctx.Done():
		}
	}
	return nil
}

// wake asks for a scan. It never blocks, and wishes that pile up are one.
func (e *exporter) wake() {
	select {
	case e.events <- struct{}{}:
	default:
	}
}

func (e *exporter) wakeAfter(delay time.Duration) func() {
	return func() { time.AfterFunc(delay, e.wake) }
}

func (e *exporter) cutLease(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := e.lease.Cut(ctx, time.Now()); err != nil {
		klog.FromContext(ctx).Error(err, "The topology will seem current until the Lease runs out")
	}
}
