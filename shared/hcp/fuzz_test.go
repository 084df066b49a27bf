package hcp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

func FuzzRequestOverride(f *testing.F) {
	for _, seed := range []string{"cpu=100m,memory=200Mi", " cpu = 1 ,,", "cpu=-1", "gpu=1", "cpu", "memory=1e-2000000000", "cpu=1e2000000000", "cpu=e2000000000"} {
		f.Add(seed)
	}
	const key = hyperv1.ResourceRequestOverrideAnnotationPrefix + "/scheduler.main"
	f.Fuzz(func(t *testing.T, value string) {
		g := NewWithT(t)
		read := func(value string) (corev1.ResourceList, error) {
			settings, err := hcp.NewPodSettings(&hyperv1.HostedControlPlane{Annotations: map[string]string{key: value}}, "scheduler")
			return settings.Requests["main"], err
		}
		requests, err := read(value)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(key)))
			return
		}
		var written []string
		for name, amount := range requests {
			g.Expect(amount.CmpInt64(0)).NotTo(BeNumerically("<", 0))
			written = append(written, fmt.Sprintf("%s=%s", name, amount.AsDec()))
		}
		g.Expect(read(strings.Join(written, ","))).To(HaveLen(len(requests)))
	})
}

func FuzzPodSettings(f *testing.F) {
	f.Add(`{"labels":{"team":"a"},"nodeSelector":{"a/b":"c"},"tolerations":[{"key":"k","operator":"Exists","effect":"NoExecute","tolerationSeconds":5}],"pausedUntil":"true"}`)
	f.Add(`{"nodeSelector":{"a":"b,c!=d"},"tolerations":[{"value":"x"}],"pausedUntil":"9999-01-01T00:00:00Z"}`)
	f.Add(`{"tolerations":[{}` + strings.Repeat(",{}", 200) + `]}`)
	f.Fuzz(func(t *testing.T, spec string) {
		var plane hyperv1.HostedControlPlane
		if json.Unmarshal([]byte(spec), &plane.Spec) != nil {
			t.Skip()
		}
		g := NewWithT(t)
		paused, remaining := hcp.Paused(&plane, time.Unix(0, 0))
		g.Expect(remaining == 0 || paused && remaining > 0).To(BeTrue())
		settings, err := hcp.NewPodSettings(&plane)
		if err != nil {
			// Joining errors takes time that grows as the square of their number.
			g.Expect(strings.Count(err.Error(), "spec.")).To(BeNumerically("<=", 20+strings.Count(spec, "spec.")))
			g.Expect(err).To(MatchError(ContainSubstring("spec.")))
			return
		}
		for _, set := range []labels.Set{settings.Labels, settings.NodeSelector} {
			read, err := labels.ConvertSelectorToLabelsMap(set.String())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(labels.Equals(read, set)).To(BeTrue())
		}
	})
}

func FuzzScaledDown(f *testing.F) {
	f.Add("a,kube-scheduler, b,,kube-scheduler", true)
	f.Add("a,kube-scheduler, b,,kube-scheduler", false)
	f.Fuzz(func(t *testing.T, list string, down bool) {
		g := NewWithT(t)
		plane := &hyperv1.HostedControlPlane{Annotations: map[string]string{hcp.DebugDeploymentsAnnotation: list}}
		hcp.SetScaledDown(plane, "kube-scheduler", down)
		g.Expect(hcp.ScaledDown(plane, "kube-scheduler")).To(Equal(down))
		for other := range strings.SplitSeq(list, ",") {
			g.Expect(other == "" || other == "kube-scheduler" || hcp.ScaledDown(plane, other)).To(BeTrue(), other)
		}
	})
}
