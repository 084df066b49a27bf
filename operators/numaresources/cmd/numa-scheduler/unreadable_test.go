package main

import (
	"context"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

func TestAnUnreadableTopologyClosesOnlyItsOwnNode(t *testing.T) {
	r := newRig(t)
	k, _ := r.addNode(kubelet.NodeOptions{})
	r.Expect(cluster.Client.Create(t.Context(), k.Topology())).To(Succeed())
	nrt := &unstructured.Unstructured{}
	nrt.SetGroupVersionKind(nrtv1alpha2.SchemeGroupVersion.WithKind("NodeResourceTopology"))
	nrt.SetName(k.Name())
	const patch = `[{"op":"replace","path":"/zones/0/resources/0/allocatable","value":"1e1.5"}]`
	r.Expect(cluster.Client.Patch(t.Context(), nrt, client.RawPatch(types.JSONPatchType, []byte(patch)))).To(Succeed())
	t.Cleanup(func() { r.Expect(cluster.Client.Delete(context.WithoutCancel(t.Context()), nrt)).To(Succeed()) })

	r.start()
	pod := r.pod("pinned", 2)
	r.Expect(r.rejection(pod)).To(And(ContainSubstring("invalid node topology data"), ContainSubstring("zones[0].resources[0].allocatable")))
	other, _ := r.addNode(kubelet.NodeOptions{})
	r.Expect(r.awaitRunning(pod).Spec.NodeName).To(Equal(other.Name()))
}
