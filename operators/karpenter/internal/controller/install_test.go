package controller_test

import (
	"fmt"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

type crd = apiextensionsv1.CustomResourceDefinition

func TestOnlyTheOperatorWritesAnEC2NodeClassSpec(t *testing.T) {
	f := setup(t)
	refused := MatchError(ContainSubstring("OpenshiftEC2NodeClass of this name instead"))
	users, inside := client.NewDryRunClient(f.Guest.Client), f.inside()
	f.Eventually(func() error {
		return users.Patch(t.Context(), f.ec2("default"), inside.merge("spec: {userData: mine}", nil))
	}).Should(refused)
	f.Expect(users.Delete(t.Context(), f.ec2("default"))).To(refused)
	f.Expect(users.Create(t.Context(), inside.at("mine", &awsv1.EC2NodeClass{Spec: f.ec2("default").Spec}))).To(refused)
	inside.patch("default", &awsv1.EC2NodeClass{}, "metadata: {annotations: {karpenter.k8s.aws/ec2nodeclass-hash: '1'}}")
}

func TestFault11ThePolicyItsBindingAndTheCRDsAreRestored(t *testing.T) {
	f := setup(t)
	inside := f.inside()
	policy := func() admissionv1.ValidatingAdmissionPolicySpec {
		return await[admissionv1.ValidatingAdmissionPolicy](inside, guest.PolicyName).Spec
	}
	binding := func() admissionv1.ValidatingAdmissionPolicyBindingSpec {
		return await[admissionv1.ValidatingAdmissionPolicyBinding](inside, guest.BindingName).Spec
	}
	f.settle()
	inside.patch(guest.PolicyName, &admissionv1.ValidatingAdmissionPolicy{}, "spec: {failurePolicy: Ignore, matchConditions: [{name: never, expression: 'false'}]}")
	f.Eventually(policy).Should(Equal(guest.Policy().Spec))
	inside.patch(guest.BindingName, &admissionv1.ValidatingAdmissionPolicyBinding{}, "spec: {validationActions: [Audit], matchResources: {objectSelector: {matchLabels: {a: b}}}}")
	f.Eventually(binding).Should(Equal(guest.Binding().Spec))
	inside.delete(guest.PolicyName, &admissionv1.ValidatingAdmissionPolicy{})
	f.Eventually(policy).Should(Equal(guest.Policy().Spec))
	inside.delete(guest.BindingName, &admissionv1.ValidatingAdmissionPolicyBinding{})
	f.Eventually(binding).Should(Equal(guest.Binding().Spec))

	original := await[crd](inside, guest.NodePoolCRD)
	inside.patch(guest.NodePoolCRD, &crd{}, "spec: {names: {categories: null, shortNames: [np]}}")
	f.Eventually(func() apiextensionsv1.CustomResourceDefinitionSpec { return await[crd](inside, guest.NodePoolCRD).Spec }).Should(Equal(original.Spec))
	class := f.published("default")
	for _, name := range []string{guest.NodePoolCRD, guest.ClassCRD} {
		before := await[crd](inside, name)
		inside.delete(name, &crd{})
		f.Eventually(func() *crd { return await[crd](inside, name) }).Should(And(Not(HaveField("UID", before.UID)), HaveField("Spec", before.Spec)))
	}
	f.Expect(hashOf(f.published("default"))).To(Equal(hashOf(class)))
}

func TestFault12FiftyClassesLeaveTheCRDsAlone(t *testing.T) {
	const classes = 50
	f := setup(t)
	f.settle()
	crdRequests := func(request faultproxy.Request) bool { return request.Resource == "customresourcedefinitions" }
	before := f.toGuest.Count(crdRequests)
	for i := range classes {
		f.createClass(fmt.Sprint("class-", i), fmt.Sprintf("{kubelet: {maxPods: %d}}", 100+i))
	}
	for i := range classes {
		name := fmt.Sprint("class-", i)
		f.published(name)
		f.Expect(f.boot(name).Kubelet()).To(HaveField("MaxPods", int32(100+i)))
	}
	f.Expect(f.toGuest.Requests(crdRequests)[before:]).To(BeEmpty())
	for _, name := range guest.CRDNames {
		wanted, err := guest.CRD(name)
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(await[crd](f.inside(), name).Spec.Versions).To(BeComparableTo(wanted.Spec.Versions))
	}
}
