package controller_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const (
	// quiet is how long a test watches for something that must not happen.
	quiet  = time.Second
	expiry = hyperv1.IgnitionServerTokenExpirationTimestampAnnotation
)

var beGone = Satisfy(apierrors.IsNotFound)

// fixture is one hosted cluster with an operator of its own, which runs under HyperShift's Role.
type fixture struct {
	*WithT
	*sim.HostedCluster
	t *testing.T
	// The operator reaches each cluster through a proxy.
	toManagement, toGuest *faultproxy.Proxy
	stop                  func()
}

// newFixture gives a hosted cluster as HyperShift leaves it, and no operator yet.
func newFixture(t *testing.T, guest *sim.Guest) *fixture {
	t.Helper()
	f := &fixture{WithT: NewWithT(t), t: t}
	outside, err := sim.StartOutside()
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(outside.Close)
	f.toGuest = f.proxy(guest.Operator)
	f.HostedCluster = &sim.HostedCluster{Outside: outside, Management: management, Namespace: management.NewNamespace(t), Guest: guest, OperatorAccess: f.toGuest.Config()}
	f.Expect(f.Create(t.Context())).To(Succeed())
	t.Cleanup(f.Ignition.Close)
	f.toManagement = f.proxy(f.account(f.Namespace))
	t.Cleanup(func() { f.Expect(f.toManagement.Requests(faultproxy.Forbidden)).To(BeEmpty()) })
	return f
}

// setup gives a running operator that has published the default class.
func setup(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := newFixture(t, borrowGuest(t))
	f.start()
	f.published("default")
	return f
}

func (f *fixture) account(namespace string) *rest.Config {
	account, err := management.ServiceAccountConfig(f.t.Context(), namespace, sim.OperatorName)
	f.Expect(err).NotTo(HaveOccurred())
	return account
}

func (f *fixture) proxy(identity *rest.Config) *faultproxy.Proxy {
	proxy, err := faultproxy.Start(identity)
	f.Expect(err).NotTo(HaveOccurred())
	f.t.Cleanup(proxy.Close)
	return proxy
}

func (f *fixture) start() {
	f.startWith(controller.Options{Namespace: f.Namespace, Guest: f.toGuest.Config(), IgnitionEndpoint: f.Ignition.Endpoint()})
}

func (f *fixture) startWith(options controller.Options) {
	options.AWS = f.AWS.Options()
	mgr, err := controller.NewManager(operator.Connection{Config: f.toManagement.Config()}, &operator.Flags{MetricsAddress: "0", HealthAddress: "0"}, options)
	f.Expect(err).NotTo(HaveOccurred())
	f.stop = testenv.RunManager(f.t, mgr)
}

func (f *fixture) restart() {
	f.stop()
	f.start()
}

// side is one of the two clusters, as an administrator sees it.
type side struct {
	*fixture
	client    client.Client
	namespace string
}

func (f *fixture) beside() side { return side{f, management.Client, f.Namespace} }
func (f *fixture) inside() side { return side{f, f.Guest.Client, ""} }

func (s side) at(name string, object client.Object) client.Object {
	object.SetNamespace(s.namespace)
	object.SetName(name)
	return object
}

func (s side) getter(name string, object client.Object) func() error {
	return func() error {
		return s.client.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, object)
	}
}

func (s side) create(name string, object client.Object, options ...client.CreateOption) {
	s.t.Helper()
	s.Expect(s.client.Create(s.t.Context(), s.at(name, object), options...)).To(Succeed())
}

func (s side) delete(name string, object client.Object) {
	s.t.Helper()
	s.Expect(s.client.Delete(s.t.Context(), s.at(name, object))).To(Succeed())
}

// patch and patchStatus take a merge patch as YAML.
func (s side) patch(name string, object client.Object, merge string, args ...any) {
	s.t.Helper()
	s.Expect(s.client.Patch(s.t.Context(), s.at(name, object), s.merge(merge, args))).To(Succeed())
}

func (s side) patchStatus(name string, object client.Object, merge string, args ...any) {
	s.t.Helper()
	s.Expect(s.client.Status().Patch(s.t.Context(), s.at(name, object), s.merge("status: "+merge, args))).To(Succeed())
}

func (s side) merge(format string, args []any) client.Patch {
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	s.Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, text)
}

// await returns an object once it exists.
func await[T any, P interface {
	*T
	client.Object
}](s side, name string,
) P {
	s.t.Helper()
	object := P(new(T))
	s.Eventually(s.getter(name, object)).Should(Succeed())
	return object
}

func (f *fixture) patchPlane(merge string, args ...any) {
	f.t.Helper()
	f.beside().patch(f.Plane.Name, f.Plane, merge, args...)
}

func (f *fixture) untyped(format string, args ...any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	f.Expect(yaml.Unmarshal(fmt.Appendf(nil, format, args...), object)).To(Succeed())
	return object
}

func (f *fixture) createClass(name, spec string) {
	f.t.Helper()
	f.inside().create(name, f.untyped("{apiVersion: %s, kind: OpenshiftEC2NodeClass, spec: %s}", v1.GroupVersion, spec))
}

func (f *fixture) patchClass(name, spec string) {
	f.t.Helper()
	f.inside().patch(name, &v1.OpenshiftEC2NodeClass{}, "spec: %s", spec)
}

// awaitReason waits until a condition has a reason for the class's current spec, and a message with all the phrases.
func (f *fixture) awaitReason(name, condition, reason string, phrases ...string) (class *v1.OpenshiftEC2NodeClass) {
	f.t.Helper()
	f.Eventually(func(g Gomega) {
		var err error
		class, err = f.Guest.HasReason(f.t.Context(), name, condition, reason)
		g.Expect(err).NotTo(HaveOccurred())
		for _, phrase := range phrases {
			g.Expect(meta.FindStatusCondition(class.Status.Conditions, condition).Message).To(ContainSubstring(phrase))
		}
	}).Should(Succeed())
	return class
}

// published waits until a class's current spec is what new nodes get.
func (f *fixture) published(name string) *v1.OpenshiftEC2NodeClass {
	f.t.Helper()
	return f.awaitReason(name, v1.ConditionConfigPublished, v1.ReasonAsExpected)
}

func (f *fixture) ec2(name string) *awsv1.EC2NodeClass {
	f.t.Helper()
	return await[awsv1.EC2NodeClass](f.inside(), name)
}

func (f *fixture) userData(name string) ignition.UserData {
	return ignition.UserData(*f.ec2(name).Spec.UserData)
}

func (f *fixture) hash(name string) func() string {
	return func() string { return f.userData(name).Hash() }
}

func hashOf(class *v1.OpenshiftEC2NodeClass) string {
	return class.Annotations[nodeclass.HashAnnotation]
}

func (f *fixture) token(class *v1.OpenshiftEC2NodeClass) *corev1.Secret {
	f.t.Helper()
	return await[corev1.Secret](f.beside(), sim.TokenSecretName(class))
}

func userDataName(class *v1.OpenshiftEC2NodeClass) string {
	return "user-data-" + class.Name + "-karpenter-" + hashOf(class)
}

// boot returns what an instance of a class would now be configured with.
func (f *fixture) boot(name string) sim.Payload {
	f.t.Helper()
	payload, err := sim.FetchPayload(f.t.Context(), string(f.userData(name)))
	f.Expect(err).NotTo(HaveOccurred())
	return payload
}

// expectRotation rotates a class's token, and expects it in the EC2NodeClass with no other byte changed.
func (f *fixture) expectRotation(class *v1.OpenshiftEC2NodeClass) {
	f.t.Helper()
	wanted := f.ec2(class.Name).Spec
	token, err := f.Ignition.Rotate(f.t.Context(), sim.TokenSecretName(class))
	f.Expect(err).NotTo(HaveOccurred())
	wanted.UserData = new(strings.Replace(*wanted.UserData, encoded(ignition.UserData(*wanted.UserData).Token()), encoded(token), 1))
	f.Eventually(func() string { return f.userData(class.Name).Token() }).Should(Equal(token))
	f.Expect(f.ec2(class.Name).Spec).To(Equal(wanted))
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (f *fixture) events() string { return f.Guest.Events(f.t, metav1.NamespaceAll) }

func (f *fixture) writes() []faultproxy.Request {
	return append(f.toManagement.Requests(faultproxy.Writes), f.toGuest.Requests(faultproxy.Writes)...)
}

// settle waits until the operator has been without a write for longer than it ever holds one back.
func (f *fixture) settle() {
	count, since := -1, time.Now()
	f.Eventually(func() time.Duration {
		if now := len(f.writes()); now != count {
			count, since = now, time.Now()
		}
		return time.Since(since)
	}).Should(BeNumerically(">", 2*quiet))
}
