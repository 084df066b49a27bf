package guest

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

const (
	// User is who the operator is in a hosted cluster.
	User = "system:hosted-cluster-config"
	// PolicyName names the admission policy.
	PolicyName = "karpenter.ec2nodeclass.hypershift.io"
	// BindingName names its binding.
	BindingName = "karpenter-binding.ec2nodeclass.hypershift.io"
)

// Policy leaves EC2NodeClasses to the operator, but for the metadata and status that Karpenter writes.
// It spells out the defaults, so that it can be compared with what a cluster holds.
func Policy() *admissionv1.ValidatingAdmissionPolicy {
	return &admissionv1.ValidatingAdmissionPolicy{Name: PolicyName, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy: new(admissionv1.Fail),
		MatchConstraints: matching(admissionv1.NamedRuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update, admissionv1.Delete},
			APIGroups:  []string{hosted.AWSAPI.Group}, APIVersions: []string{hosted.AWSAPI.Version},
			Resources: []string{"ec2nodeclasses"}, Scope: new(admissionv1.AllScopes),
		}),
		MatchConditions: []admissionv1.MatchCondition{{Name: "not-the-operator", Expression: "request.userInfo.username != '" + User + "'"}},
		Validations: []admissionv1.Validation{{
			Expression: "request.operation == 'UPDATE' && object.spec == oldObject.spec",
			Message:    "the Karpenter operator writes EC2NodeClasses; create, edit or delete the OpenshiftEC2NodeClass of this name instead",
		}},
	}}
}

// Binding puts Policy in force.
func Binding() *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{
		Name: BindingName,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: PolicyName, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	}
}

func matching(rules ...admissionv1.NamedRuleWithOperations) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		ResourceRules: rules, MatchPolicy: new(admissionv1.Equivalent), NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{},
	}
}
