package hcp_test

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

func plane(annotations map[string]string) *hyperv1.HostedControlPlane {
	return &hyperv1.HostedControlPlane{
		Namespace: "clusters-a", Name: "a", Annotations: annotations,
		Spec: hyperv1.HostedControlPlaneSpec{ReleaseImage: "release:1"},
	}
}

// lister lists HCPs in the order given, as a cache may.
type lister struct {
	client.Reader
	planes []types.NamespacedName
	err    error
}

func (l lister) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	list := into.(*hyperv1.HostedControlPlaneList)
	for _, key := range l.planes {
		if key.Namespace == new(client.ListOptions).ApplyOptions(options).Namespace {
			list.Items = append(list.Items, hyperv1.HostedControlPlane{Name: key.Name})
		}
	}
	return l.err
}

func TestGetHCP(t *testing.T) {
	g := NewWithT(t)
	reader := lister{planes: []types.NamespacedName{{Namespace: "x", Name: "a"}, {Namespace: "y", Name: "c"}, {Namespace: "y", Name: "b"}}}
	g.Expect(hcp.GetHCP(t.Context(), reader, "y")).To(HaveField("Name", "b"))

	_, err := hcp.GetHCP(t.Context(), reader, "z")
	g.Expect(err).To(MatchError(hcp.ErrHCPNotFound))
	g.Expect(err).To(MatchError("hostedcontrolplane not found: namespace z"))

	reader.err = errors.New("refused")
	_, err = hcp.GetHCP(t.Context(), reader, "y")
	g.Expect(err).To(BeIdenticalTo(reader.err))
}

func TestPaused(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for value, want := range map[string]struct {
		paused    bool
		remaining time.Duration
	}{
		"true":                      {paused: true},
		"false":                     {},
		"":                          {},
		"tomorrow":                  {},
		"2026-01-01T12:00:00Z":      {},
		"2026-01-01T11:00:00Z":      {},
		"2026-01-01T12:00:00-02:00": {paused: true, remaining: 2 * time.Hour},
	} {
		p := plane(nil)
		p.Spec.PausedUntil = &value
		if paused, remaining := hcp.Paused(p, now); paused != want.paused || remaining != want.remaining {
			t.Errorf("pausedUntil %q: got %t and %s, want %+v", value, paused, remaining, want)
		}
	}
}

func TestAnnotationsAreReadAsHyperShiftReadsThem(t *testing.T) {
	g := NewWithT(t)
	p := plane(map[string]string{
		hcp.DebugDeploymentsAnnotation:     "a,b, c",
		hyperv1.DisableProfilingAnnotation: "a,bb, c",
		hcp.HostedClusterAnnotation:        "clusters/a",
	})
	g.Expect(hcp.ScaledDown(p, "b")).To(BeTrue())
	g.Expect(hcp.ScaledDown(p, "c")).To(BeFalse())
	g.Expect(hcp.ProfilingDisabled(p, "b")).To(BeFalse())
	g.Expect(hcp.ProfilingDisabled(p, "c")).To(BeTrue())

	cluster, ok := hcp.HostedCluster(p)
	g.Expect(ok).To(BeTrue())
	g.Expect(cluster).To(Equal(types.NamespacedName{Namespace: "clusters", Name: "a"}))
	_, ok = hcp.HostedCluster(plane(nil))
	g.Expect(ok).To(BeFalse())
}

func TestProberTargetsThePlatformsPort(t *testing.T) {
	g := NewWithT(t)
	g.Expect(hcp.AvailabilityProber("cpo", hyperv1.AWSPlatform).Command).To(ContainElement("https://kube-apiserver:6443/readyz"))
	g.Expect(hcp.AvailabilityProber("cpo", hyperv1.IBMCloudPlatform).Command).To(ContainElement("https://kube-apiserver:2040/readyz"))
}
