package handover

import (
	"context"
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/guest"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

func bindKarpenterTakeover(flags *pflag.FlagSet) planner {
	guestKubeconfig := guest.AddKubeconfigFlag(flags)
	return perHostedCluster(flags, func(ctx context.Context, h *hosted, p *plan) error {
		if movable, err := h.karpenterIsMovable(ctx, p); !movable {
			return err
		}
		h.requireHyperShift(p)
		if err := errors.Join(h.requireOursHere(ctx, p, installed.Karpenter), h.requireGuestIdentity(ctx, p)); err != nil {
			return err
		}
		if status := h.plane.Status.VersionStatus; status != nil && len(status.History) > 0 && status.History[0].State != configv1.CompletedUpdate {
			p.warn("The hosted cluster is being upgraded. A change that HyperShift's operator has not acted on reaches nodes only with the next one.")
		}
		for _, s := range h.switching(karpenter.OperatorName, true) {
			p.add(s.warn("Karpenter's pod restarts once. No node is replaced."))
		}
		p.add(waiting("Wait until HyperShift's operator has stopped", h.checkStockKarpenterOff),
			waiting("Wait until our operator runs Karpenter", h.checkKarpenterAdopted))
		return h.planAwaitingClasses(ctx, p, *guestKubeconfig)
	})
}

func bindKarpenterHandback(flags *pflag.FlagSet) planner {
	guestKubeconfig := guest.AddKubeconfigFlag(flags)
	return perHostedCluster(flags, func(ctx context.Context, h *hosted, p *plan) error {
		if !karpenter.EnabledOn(h.plane) {
			// Left in place, the annotation would keep HyperShift's operator off once Karpenter is enabled again.
			p.add(h.switching(karpenter.OperatorName, false)...)
			return nil
		}
		if movable, err := h.karpenterIsMovable(ctx, p); !movable {
			return err
		}
		stock, err := h.readProgram(ctx, h.plane.Namespace, karpenter.OperatorName)
		if err != nil {
			return err
		}
		if stock == nil {
			p.refuse("HyperShift's operator, %s, does not exist", h.describe(h.stockKarpenter()))
			return nil
		}
		p.add(h.switching(karpenter.OperatorName, false)...)
		if h.isEnding() {
			// HyperShift no longer acts on the annotation, yet only an operator can lift the finalizer.
			p.add(h.switchingOn(h.plane, karpenter.OperatorName, false))
			p.add(h.resuming(stock)...)
			p.add(waiting("Wait for a ready pod of HyperShift's operator, or the end of the cluster", h.checkStockKarpenterOn))
			p.warn("The hosted cluster is being deleted, so HyperShift's operator removes its nodes.")
			return nil
		}
		h.requireHyperShift(p)
		p.add(waiting("Wait for a ready pod of HyperShift's operator", h.checkStockKarpenterOn))
		return h.warnOfReplacedNodes(ctx, p, *guestKubeconfig)
	})
}

func (h *hosted) stockKarpenter() *appsv1.Deployment {
	return deploymentNamed(h.plane.Namespace, karpenter.OperatorName)
}

func (h *hosted) karpenterIsMovable(ctx context.Context, p *plan) (bool, error) {
	if !karpenter.EnabledOn(h.plane) {
		p.refuse("the hosted cluster does not ask for Karpenter on AWS in spec.autoNode")
		return false, nil
	}
	snapshot, err := installed.Read(ctx, h, installed.Karpenter)
	if err != nil {
		return false, err
	}
	installations, _ := snapshot.Installations(installed.Karpenter)
	for _, one := range installations {
		if one.Method == installed.HyperShift && one.Namespace == h.plane.Namespace && !hcp.ScaledDown(h.plane, karpenter.OperatorName) {
			p.refuse("HyperShift's own %s runs our image, %s; that is changed where HyperShift was given it", h.describe(h.stockKarpenter()), one.Image)
			return false, nil
		}
	}
	return true, nil
}

// requireGuestIdentity looks only at the metadata of the Secret without which our operator would not serve the cluster.
func (h *hosted) requireGuestIdentity(ctx context.Context, p *plan) error {
	like := &metav1.PartialObjectMetadata{ObjectMeta: named(h.plane.Namespace, karpenter.GuestKubeconfigSecret)}
	like.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	secret, err := read(ctx, h.cluster, like)
	if err == nil && secret == nil {
		p.refuse("HyperShift has yet to write %s, with which our operator reaches the hosted cluster", h.describe(like))
	}
	return err
}

func (h *hosted) checkStockKarpenterOff(ctx context.Context) error {
	plane, planeErr := h.currentPlane(ctx)
	stock, stockErr := read(ctx, h.cluster, h.stockKarpenter())
	var pods corev1.PodList
	byLabel, byField := karpenter.StockPods()
	podsErr := h.list(ctx, "the pods of HyperShift's operator", &pods, &client.ListOptions{Namespace: h.plane.Namespace, LabelSelector: byLabel, FieldSelector: byField})
	if err := errors.Join(planeErr, stockErr, podsErr); err != nil {
		return err
	}
	if !hcp.ScaledDown(plane, karpenter.OperatorName) || stock != nil && karpenter.StockRuns(stock, len(pods.Items)) {
		return pendingf("HyperShift has yet to stop %s", h.describe(h.stockKarpenter()))
	}
	return nil
}

func (h *hosted) checkStockKarpenterOn(ctx context.Context) error {
	plane, err := read(ctx, h.cluster, h.plane)
	if plane == nil {
		return err
	}
	if hcp.ScaledDown(plane, karpenter.OperatorName) {
		return pendingf("HyperShift has yet to copy the annotation to %s", h.describe(plane))
	}
	return h.awaitingPod(h.stockKarpenter()).check(ctx)
}

// checkKarpenterAdopted tells the two operators apart, though they have one name, by how they write: only ours applies.
func (h *hosted) checkKarpenterAdopted(ctx context.Context) error {
	like := deploymentNamed(h.plane.Namespace, karpenter.ComponentName)
	deployment, err := read(ctx, h.cluster, like)
	if err != nil {
		return err
	}
	if deployment == nil || !objectstate.Adopted(deployment, karpenter.OperatorName, karpenter.OperatorName) {
		return pendingf("our operator has yet to write %s; the ControlPlaneComponent of that name says why", h.describe(like))
	}
	return h.checkRollout(deployment)
}
