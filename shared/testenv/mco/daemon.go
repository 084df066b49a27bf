package mco

import (
	"context"
	"fmt"
	"maps"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// runDaemon takes a node one step towards its desired config: cordon, then reboot and uncordon.
func (s *Simulator) runDaemon(ctx context.Context, node *corev1.Node) error {
	if node.Annotations[currentKey] == "" || isDone(node) {
		return nil
	}
	// The daemon works out what to do from both configs, so it is stuck if either has been deleted.
	var current, desired mcfgv1.MachineConfig
	for _, read := range []struct {
		key  string
		into *mcfgv1.MachineConfig
	}{{currentKey, &current}, {desiredKey, &desired}} {
		err := s.live.Get(ctx, client.ObjectKey{Name: node.Annotations[read.key]}, read.into)
		if apierrors.IsNotFound(err) {
			return s.degrade(ctx, node, fmt.Sprintf("missing MachineConfig %s", node.Annotations[read.key]))
		} else if err != nil {
			return err
		}
	}
	done := map[string]string{currentKey: desired.Name, stateKey: constants.MachineConfigDaemonStateDone, reasonKey: ""}
	reason, broken := s.broken[node.Name]
	switch {
	case equality.Semantic.DeepEqual(current.Spec, desired.Spec):
		if !s.isDue(task{rebooting, node.Name}, s.options.Delay) {
			return nil
		}
		return s.annotate(ctx, node, done)
	case broken:
		return s.degrade(ctx, node, reason)
	case node.Annotations[stateKey] != constants.MachineConfigDaemonStateWorking:
		node.Spec.Unschedulable = true
		return s.annotate(ctx, node, map[string]string{stateKey: constants.MachineConfigDaemonStateWorking, reasonKey: ""})
	case !s.isDue(task{rebooting, node.Name}, s.options.RebootTime):
		return nil
	}
	node.Spec.Unschedulable = false
	if err := s.annotate(ctx, node, done); err != nil {
		return err
	}
	s.reboots[node.Name]++
	return nil
}

func (s *Simulator) degrade(ctx context.Context, node *corev1.Node, reason string) error {
	if isFailing(node) && node.Annotations[reasonKey] == reason {
		return nil
	}
	return s.annotate(ctx, node, map[string]string{stateKey: constants.MachineConfigDaemonStateDegraded, reasonKey: reason})
}

// annotate writes the node with the annotations added. If that fails, this pass goes on with those it had.
func (s *Simulator) annotate(ctx context.Context, node *corev1.Node, annotations map[string]string) error {
	edited := node.DeepCopy()
	if edited.Annotations == nil {
		edited.Annotations = map[string]string{}
	}
	maps.Copy(edited.Annotations, annotations)
	if err := s.client.Update(ctx, edited); err != nil {
		return err
	}
	*node = *edited
	return nil
}
