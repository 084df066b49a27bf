package handover

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

// Anyone who may edit an object may spoil the record on it. That must stop the step, and name the annotation.
func FuzzRecords(f *testing.F) {
	for _, seed := range []string{`{"name":"default-scheduler","preset":"NoScoring"}`, `[{"kind":"Deployment","name":"a"}]`, "3", "-1", "2147483648", "null", "{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, record string) {
		g := NewWithT(t)
		stopped := program{Deployment: &appsv1.Deployment{Annotations: map[string]string{replicasRecord: record}}}
		g.Expect(stopped.recordedReplicas()).To(BeNumerically(">=", 0))

		others := configv1.ComponentOverride{Kind: "Deployment", Name: "another"}
		version := &configv1.ClusterVersion{Annotations: map[string]string{overrideRecord: record}, Spec: configv1.ClusterVersionSpec{Overrides: []configv1.ComponentOverride{others}}}
		g.Expect(removeOverride(version, false)).To(Or(Succeed(), MatchError(ContainSubstring(overrideRecord))))
		g.Expect(version.Spec.Overrides).To(ContainElement(others))

		object := &v1alpha1.HostedScheduler{Annotations: map[string]string{defaultProfileRecord: record}}
		if err := setTakeover(object); err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(defaultProfileRecord)))
			return
		}
		taken := object.Spec.DeepCopy()
		g.Expect(setSecondary(object)).To(Succeed())
		g.Expect(object.Spec.Profiles).NotTo(ContainElement(Satisfy(isDefaultProfile)))
		g.Expect(setTakeover(object)).To(Succeed())
		g.Expect(object.Spec.Profiles).To(HaveLen(len(taken.Profiles)))
	})
}

// A record must not subscribe in another namespace than the one that it is on.
func FuzzSubscriptionRecord(f *testing.F) {
	for _, seed := range []string{`{"name":"a","spec":{"name":"b"}}`, `{"name":"a","namespace":"other","metadata":{"namespace":"other"},"spec":{}}`, `{"spec":null}`, "null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, record string) {
		if subscription := subscriptionIn("own", record); subscription != nil {
			NewWithT(t).Expect(subscription).To(And(HaveField("ObjectMeta.Namespace", "own"), HaveField("Spec", Not(BeNil()))))
		}
	})
}

func FuzzOperatorArguments(f *testing.F) {
	f.Add("--unknown=1 --observe-only -v 2 --leader-elect=false", "a")
	f.Add("--leader-elect=maybe --- -", "")
	f.Fuzz(func(t *testing.T, args, namespace string) {
		operator := program{Deployment: &appsv1.Deployment{}}
		operator.Spec.Template.Spec.Containers = []corev1.Container{{Args: strings.Fields(args), Env: []corev1.EnvVar{{Name: "NODEWORKS_NAMESPACE", Value: namespace}}}}
		if settings := operator.settings(); !strings.Contains(args, "--namespace") {
			NewWithT(t).Expect(settings.namespace).To(Equal(namespace))
		}
	})
}
