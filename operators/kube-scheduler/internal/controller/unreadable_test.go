package controller_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

func TestAnUnreadableControlPlaneStopsNoScheduler(t *testing.T) {
	t.Parallel()
	f := newFixture(t, cluster)
	f.createControlPlane()
	plane := &unstructured.Unstructured{}
	plane.SetGroupVersionKind(hcp.GroupVersionKind)
	const status = `{"status":{"ready":false,"initialized":false,"lastReleaseImageTransitionTime":"2026-01-01t00:00:00z"}}`
	f.Expect(cluster.Client.Status().Patch(t.Context(), at(f, f.namespace, plane), client.RawPatch(types.MergePatchType, []byte(status)))).To(Succeed())
	t.Cleanup(func() { f.Expect(cluster.Client.Delete(context.WithoutCancel(t.Context()), plane)).To(Succeed()) })
	f.Expect(f.getter(f.namespace, &hyperv1.HostedControlPlane{})()).To(MatchError(ContainSubstring("parsing time")))

	f.start()
	f.optIn(spec{Mode: v1alpha1.Takeover})
	f.runPods(takeover)
	f.patchSpec(`{"mode": "Secondary"}`)
	f.runPods(secondary)
	f.expectToGo(takeover)
}
