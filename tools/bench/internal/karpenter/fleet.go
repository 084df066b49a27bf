package karpenter

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	nodesPerCluster = 20
	// unrelatedObjects is about what a control plane has of Secrets and ConfigMaps.
	unrelatedObjects = 200
	memoryLimit      = 150 << 20
	growthLimit      = 8 << 20
	// stockRequest is what HyperShift asks for its operator's pod.
	stockRequest = 90 << 20
)

// measureFleet has the operator serve several hosted clusters, each with an API server of its own.
func (r *rig) measureFleet(ctx context.Context) error {
	clusters := max(2, r.run.Sized(10))
	if err := r.addBusyCluster(ctx, 0); err != nil {
		return err
	}
	first, err := r.operator.Usage()
	if err != nil {
		return err
	}
	for i := 1; i < clusters; i++ {
		if err := r.addBusyCluster(ctx, i); err != nil {
			return err
		}
	}
	if err := r.measureRest(ctx); err != nil {
		return err
	}
	all, err := r.operator.Usage()
	if err != nil {
		return err
	}
	growth := float64(all.PeakResident-first.PeakResident) / float64(clusters-1)
	r.run.Add(report.Row{
		Work: fmt.Sprintf("%d clusters of %d nodes: peak resident memory", clusters, nodesPerCluster), Peer: report.MiB(uint64(clusters)*stockRequest).Text + " requested",
		Ours: report.MiB(all.PeakResident).Text, Target: "< " + report.MiB(memoryLimit).Text, Missed: all.PeakResident >= memoryLimit,
	})
	r.run.Add(report.Row{
		Work: "growth for each cluster after the first", Peer: report.MiB(stockRequest).Text + " requested",
		Ours: fmt.Sprintf("%.1f MiB", growth/(1<<20)), Target: "< " + report.MiB(growthLimit).Text, Missed: growth >= growthLimit, AtAnySize: true,
	})
	r.run.AddCost("Clusters come, and rest", clusters, "clusters", all)
	return nil
}

func (r *rig) addBusyCluster(ctx context.Context, number int) error {
	hosted, _, err := r.addCluster(ctx, fmt.Sprint("c", number))
	if err != nil {
		return err
	}
	if err := parallel.Each(ctx, 0, unrelatedObjects, func(ctx context.Context, i int) error {
		object := metav1.ObjectMeta{Namespace: hosted.Namespace, Name: fmt.Sprint("unrelated-", i)}
		content := map[string][]byte{"content": make([]byte, 4<<10)}
		rand.Read(content["content"])
		if i%2 == 0 {
			return r.Client.Create(ctx, &corev1.Secret{ObjectMeta: object, Data: content})
		}
		return r.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: object, BinaryData: content})
	}); err != nil {
		return err
	}
	_, _, err = r.join(ctx, hosted.Guest, nodesPerCluster, time.Second, byOperator)
	return err
}
