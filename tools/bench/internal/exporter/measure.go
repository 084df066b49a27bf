package exporter

import (
	"context"
	"errors"
	"fmt"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	// At this pace the pods fall evenly over a period of 10 s.
	freshnessPods = 50
	podInterval   = 1400 * time.Millisecond

	largeZones = 8
	// Enough scans that the 10 ms steps of the kernel's CPU accounting do not show.
	countedScans = 100
)

// rig is the cluster that all measurements share. Each has a node and an exporter of its own.
type rig struct {
	*numarig.Rig
	run *report.Run
	// contenders has ours first.
	contenders []*contender
}

func (r rig) createPod(ctx context.Context, n *numarig.Node, index int, cpus int64) error {
	pod := kubelet.PinnedPod(fmt.Sprintf("%s-%d", n.Kubelet.Name(), index), cpus, 256*kubelet.MiB)
	pod.Spec.NodeName = n.Kubelet.Name()
	return r.Cluster.Client.Create(ctx, pod)
}

func machine(name string, zones, coresPerZone int) kubelet.Config {
	config := kubelet.TwoZones(name)
	config.Machine.Zones = nil
	for id := range zones {
		config.Machine.Zones = append(config.Machine.Zones, kubelet.Zone{
			Socket: id * 2 / zones, Cores: coresPerZone, Memory: int64(max(64, 2*coresPerZone)) * kubelet.GiB, HugePages: map[int64]int64{kubelet.GiB: 8},
		})
		for i := range 8 {
			config.Machine.Devices = append(config.Machine.Devices, kubelet.Device{Resource: "example.com/vf", ID: fmt.Sprintf("%d.%d", id, i), Zones: topology.NewZoneSet(id)})
		}
	}
	config.ReservedCPUs, config.MaxPods = []int{0, zones * coresPerZone}, int64(2*zones*coresPerZone)
	return config
}

// measureFreshness creates pods of one CPU each, and times each until a watch of the topology shows its CPU as used.
func (r rig) measureFreshness(ctx context.Context, who *contender) error {
	n, err := r.AddNode(ctx, machine("fresh-"+who.name, 2, 16), false)
	if err != nil {
		return err
	}
	defer n.Close()
	if err := n.StartExporter(ctx, who.Exporter, r.Cluster.Config); err != nil {
		return err
	}
	changes, err := r.watchTopology(ctx, n)
	if err != nil {
		return err
	}
	defer changes.Stop()

	created := make(chan time.Time, freshnessPods)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		for i := 0; i < freshnessPods && sleep(ctx, podInterval) == nil; i++ {
			created <- time.Now()
			if err := r.createPod(ctx, n, i, 1); err != nil {
				fail(err)
			}
		}
	}()
	for shown := range int64(freshnessPods) {
		seen, err := changes.until(ctx, func(used int64) bool { return used > shown })
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", who.name, err, n.Exporter.Tail())
		}
		delay := seen.Sub(<-created)
		who.meanDelay += delay / freshnessPods
		who.worstDelay = max(who.worstDelay, delay)
	}
	who.resident, err = n.Resident(ctx)
	return err
}

// measureIdle counts every write request, refused or not, over one renewal period of the Lease.
func (r rig) measureIdle(ctx context.Context, who *contender) error {
	n, err := r.AddNode(ctx, machine("idle-"+who.name, 2, 16), false)
	if err != nil {
		return err
	}
	defer n.Close()
	proxy, err := faultproxy.Start(r.Cluster.Config)
	if err != nil {
		return err
	}
	defer proxy.Close()
	if err := errors.Join(r.createPod(ctx, n, 0, 4), n.StartExporter(ctx, who.Exporter, proxy.Config())); err != nil {
		return err
	}
	if err := sleep(ctx, 5*time.Second); err != nil {
		return err
	}
	toTopology := faultproxy.WritesTo("noderesourcetopologies")
	all := func(r faultproxy.Request) bool { return faultproxy.Writes(r) || faultproxy.WritesTo("leases")(r) }
	topologyBefore, allBefore := proxy.Count(toTopology), proxy.Count(all)
	if err := sleep(ctx, topology.LeaseRenewal); err != nil {
		return err
	}
	who.idleTopologyWrites, who.idleWrites = proxy.Count(toTopology)-topologyBefore, proxy.Count(all)-allBefore
	// An exporter that has died writes nothing either.
	_, err = n.Resident(ctx)
	return err
}

// measureLargeNode divides the exporter's whole CPU time by the scans that the kubelet saw, at a short period.
func (r rig) measureLargeNode(ctx context.Context, who *contender, pods, coresPerZone int) error {
	n, err := r.AddNode(ctx, machine("large-"+who.name, largeZones, coresPerZone), false)
	if err != nil {
		return err
	}
	defer n.Close()
	for i := range pods {
		if err := r.createPod(ctx, n, i, 2); err != nil {
			return err
		}
	}
	taken := int64(2 * pods)
	args := []string{"--sleep-interval=200ms", "--max-events-per-second=20"}
	if !who.Stock {
		args = append(args, r.run.ProfileFlags("exporter")...)
	}
	if err := n.StartExporter(ctx, who.Exporter, r.Cluster.Config, args...); err != nil {
		return err
	}
	changes, err := r.watchTopology(ctx, n)
	if err != nil {
		return err
	}
	defer changes.Stop()
	if _, err := changes.until(ctx, func(used int64) bool { return used == taken }); err != nil {
		return err
	}

	who.scan, err = perScan(n, func() error {
		goal := n.Server.Lists() + countedScans
		return n.Await(ctx, "its scans", func(context.Context) error {
			if left := goal - n.Server.Lists(); left > 0 {
				return fmt.Errorf("%d to go", left)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	// A pod that comes and goes behind the API server's back gives each timed scan one change to write.
	who.change, err = perScan(n, func() error {
		for i := range countedScans / 2 {
			pod := kubelet.PinnedPod(fmt.Sprint("visitor-", i), 2, kubelet.GiB)
			if result := n.Kubelet.Admit(pod); !result.Admitted {
				return errors.New(result.Message)
			}
			_, arrivedErr := changes.until(ctx, func(used int64) bool { return used > taken })
			n.Kubelet.Remove(pod.UID)
			_, leftErr := changes.until(ctx, func(used int64) bool { return used == taken })
			if err := errors.Join(arrivedErr, leftErr); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	who.resident, err = n.Resident(ctx)
	return err
}

func perScan(n *numarig.Node, work func() error) (testenv.Usage, error) {
	scans := n.Server.Lists()
	usage, err := report.Spent(n.Exporter, work)
	if err == nil {
		usage.CPU /= time.Duration(n.Server.Lists() - scans)
	}
	return usage, err
}

// topologyWatch follows the number of used CPUs that a node's topology shows.
type topologyWatch struct {
	watch.Interface
	used int64
	seen time.Time
}

func (r rig) watchTopology(ctx context.Context, n *numarig.Node) (*topologyWatch, error) {
	changes, err := r.Cluster.Client.Watch(ctx, &nrtv1alpha2.NodeResourceTopologyList{}, client.MatchingFields{metav1.ObjectNameField: n.Kubelet.Name()})
	return &topologyWatch{Interface: changes}, err
}

// until returns when the first topology arrived of which reached holds.
func (w *topologyWatch) until(ctx context.Context, reached func(used int64) bool) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
	defer cancel()
	for !reached(w.used) {
		select {
		case <-ctx.Done():
			return time.Time{}, fmt.Errorf("the topology stays at %d used CPUs: %w", w.used, context.Cause(ctx))
		case event := <-w.ResultChan():
			w.seen = time.Now()
			nrt, ok := event.Object.(*nrtv1alpha2.NodeResourceTopology)
			if !ok {
				return time.Time{}, fmt.Errorf("the watch of the topology ended: %v", event.Object)
			}
			var err error
			if w.used, err = usedCPUs(nrt); err != nil {
				return time.Time{}, err
			}
		}
	}
	return w.seen, nil
}

func usedCPUs(nrt *nrtv1alpha2.NodeResourceTopology) (int64, error) {
	decoded, err := topology.Decode(nrt)
	if err != nil {
		return 0, err
	}
	var used int64
	for _, zone := range decoded.Zones {
		cpus := zone.Resources[topology.ResourceCPU]
		used += cpus.Allocatable - cpus.Available
	}
	return used, nil
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay):
		return nil
	}
}
