package sim

import (
	"context"
	"os"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

const (
	// SampleFile holds a set as the OpenShift installer writes one for AWS.
	SampleFile = "manifests/machineset/samples/aws.yaml"
	// SetLabel is the label by which that set, and each from NewSet, selects its Machines.
	SetLabel = "machine.openshift.io/cluster-api-machineset"
)

// Sample reads SampleFile.
func Sample() (*machinev1.MachineSet, error) {
	content, err := os.ReadFile(testenv.RepoFile(SampleFile))
	if err != nil {
		return nil, err
	}
	set := &machinev1.MachineSet{}
	return set, yaml.UnmarshalStrict(content, set)
}

// NewSet returns a copy of sample under another name, with Machines of its own.
func NewSet(sample *machinev1.MachineSet, namespace, name string, replicas int32) *machinev1.MachineSet {
	set := sample.DeepCopy()
	set.Namespace, set.Name, set.Spec.Replicas = namespace, name, &replicas
	set.Spec.Selector.MatchLabels[SetLabel] = name
	set.Spec.Template.Labels[SetLabel] = name
	return set
}

// NewOrphan returns a Machine that set selects and nothing controls.
func NewOrphan(set *machinev1.MachineSet, name string) *machinev1.Machine {
	template := set.Spec.Template.DeepCopy()
	machine := &machinev1.Machine{Spec: template.Spec}
	machine.Namespace, machine.Name, machine.Labels = set.Namespace, name, template.Labels
	return machine
}

// NewMember returns a Machine that set, which must exist, selects and controls.
func NewMember(set *machinev1.MachineSet, name string) *machinev1.Machine {
	machine := NewOrphan(set, name)
	machine.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, machinev1.GroupVersion.WithKind("MachineSet"))}
	return machine
}

// Scale sets the replica count through /scale, as the cluster autoscaler does.
func Scale(ctx context.Context, c client.Client, set *machinev1.MachineSet, replicas int32) error {
	patch := testenv.MergePatch(`{"spec":{"replicas":%d}}`, replicas)
	return c.SubResource("scale").Patch(ctx, set, patch, client.WithSubResourceBody(&autoscalingv1.Scale{}))
}

// Mark writes both delete marks, as the cluster autoscaler does before it scales down.
func Mark(ctx context.Context, c client.Client, machine *machinev1.Machine) error {
	before := machine.DeepCopy()
	for _, annotation := range planner.DeleteAnnotations() {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, annotation, time.Now().UTC().Format(time.RFC3339))
	}
	return c.Patch(ctx, machine, client.MergeFrom(before))
}
