package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

const (
	awsNamespace = "clusters-aws"
	sshConfig    = "99-worker-ssh"
)

var classNames = []string{"a", "b", "c"}

// karpenter must never change a node's hash without cause, or approve a wrong CSR. The soak plays Karpenter's own part.
type karpenter struct {
	// outside gets no faults and holds nothing of the operator's, so both worlds share it.
	outside *sim.Outside
	classes map[string]*v1.OpenshiftEC2NodeClassSpec
	configs *nodeConfigs
	nodes   joiningNodes
	// padding is added to the pull secret, whose content is no part of a hash.
	padding int
}

func newKarpenter() *karpenter {
	return &karpenter{classes: map[string]*v1.OpenshiftEC2NodeClassSpec{"a": {}}, configs: newNodeConfigs()}
}

func (k *karpenter) prepare(ctx context.Context, w *world) (err error) {
	if k.outside == nil {
		if k.outside, err = sim.StartOutside(); err != nil {
			return err
		}
		w.t.Cleanup(k.outside.Close)
		k.nodes.resident = k.outside.AWS.Launch()
	}
	guest, err := sim.StartGuest(ctx)
	if err != nil {
		return err
	}
	w.t.Cleanup(func() { _ = guest.Stop() })
	// This one keeps its watch cache, as in production, so its watches expire only when it restarts.
	w.breakages = append(w.breakages, w.restartOf("the hosted cluster", guest.Cluster))
	proxy, err := w.addFront("karpenter", guest.Cluster, guest.Operator)
	if err != nil {
		return err
	}
	w.hosted = &sim.HostedCluster{Outside: k.outside, Management: w.Cluster, Namespace: awsNamespace, Guest: guest, OperatorAccess: proxy.Config()}
	pods, err := w.hosted.Pods()
	// The release's images do not exist, so no pod of the control plane may start.
	if err := errors.Join(err, w.RunPods(pods), create(ctx, w.Client, &corev1.Namespace{Name: awsNamespace}, &corev1.ResourceQuota{
		Namespace: awsNamespace, Name: "no-pods", Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}},
	})); err != nil {
		return err
	}
	if err := w.hosted.Create(ctx); err != nil {
		return err
	}
	w.t.Cleanup(w.hosted.Ignition.Close)
	return w.hosted.ScaleDownStock(ctx, true)
}

func (k *karpenter) write(ctx context.Context, w *world) error {
	errs := []error{k.writeShared(ctx, w), k.nodes.writeResident(ctx, w)}
	for _, name := range classNames {
		errs = append(errs, k.writeClass(ctx, w, name))
	}
	return errors.Join(errs...)
}

func (k *karpenter) writeShared(ctx context.Context, w *world) error {
	ssh, pullSecret := &corev1.ConfigMap{Namespace: awsNamespace, Name: "ignition-config-worker-ssh"}, &corev1.Secret{Namespace: awsNamespace, Name: "pull-secret"}
	return errors.Join(
		put(ctx, w.Client, ssh, func() { ssh.Data["config"] = sim.MachineConfig(sshConfig, fmt.Sprint(k.configs.latest(sshConfig))) }),
		put(ctx, w.Client, pullSecret, func() {
			pullSecret.Data[corev1.DockerConfigJsonKey] = append(k.outside.Releases.PullSecret(), strings.Repeat("\n", k.padding)...)
		}),
	)
}

func (k *karpenter) writeClass(ctx context.Context, w *world, name string) error {
	class, guest := &v1.OpenshiftEC2NodeClass{Name: name}, w.hosted.Guest.Client
	if k.classes[name] == nil {
		return client.IgnoreNotFound(guest.Delete(ctx, class))
	}
	return put(ctx, guest, class, func() {
		class.Spec = *k.classes[name].DeepCopy()
		class.Spec.Monitoring, class.Spec.Kubelet.MaxPods = v1.MonitoringStateBasic, k.configs.latest(name) // an empty spec is not sent
	})
}

func (k *karpenter) guard(w *world) {
	k.configs.guard(w)
	k.nodes.guard(w)
}

func (k *karpenter) edit(ctx context.Context, w *world, dice *rand.Rand) (what string, pause time.Duration, err error) {
	pause = 200 * time.Millisecond
	name, kind, dice := oneOf(dice, classNames...), dice.IntN(24), fork(dice)
	switch {
	case kind >= 10:
		what, err = k.nodes.edit(ctx, w, dice)
		return what, pause, err
	case kind == 0:
		return fmt.Sprint("SSH key ", k.configs.change(dice, sshConfig)), pause, k.writeShared(ctx, w)
	case kind == 1:
		k.padding = dice.IntN(5)
		return "change the pull secret", pause, k.writeShared(ctx, w)
	case k.classes[name] == nil:
		if err := w.hosted.Guest.Client.Get(ctx, client.ObjectKey{Name: name}, &v1.OpenshiftEC2NodeClass{}); !apierrors.IsNotFound(err) {
			return "", 0, err // it is still being deleted
		}
		k.classes[name], what = &v1.OpenshiftEC2NodeClassSpec{}, "create class "+name
	case kind == 2:
		delete(k.classes, name)
		what = "delete class " + name
	case kind <= 4:
		what = fmt.Sprintf("maxPods %d for class %s", k.configs.change(dice, name), name)
	case kind <= 7:
		k.classes[name].Tags = map[string]string{oneOf(dice, "team", "tier"): fmt.Sprint(dice.Uint32())}
		what = fmt.Sprintf("tags %v for class %s", k.classes[name].Tags, name)
	default:
		what, err = rotateToken(ctx, w, name)
		return what, pause, err
	}
	return what, pause, k.writeClass(ctx, w, name)
}

// rotateToken waits its turn: with hours between rotations, the operator has always published the last.
func rotateToken(ctx context.Context, w *world, class string) (string, error) {
	secret, err := liveToken(ctx, w, class)
	if err != nil {
		return "", nil //nolint:nilerr // The operator is behind, which is no fault.
	}
	_, err = w.hosted.Ignition.Rotate(ctx, secret)
	return "rotate " + secret, err
}

func (k *karpenter) mend(ctx context.Context, w *world) error { return k.nodes.retireAll(ctx, w) }

func (k *karpenter) settled(ctx context.Context, w *world) error {
	for _, name := range append([]string{"default"}, classNames...) {
		_, err := w.hosted.Guest.HasReason(ctx, name, v1.ConditionConfigPublished, v1.ReasonAsExpected)
		if name != "default" && k.classes[name] == nil {
			if !apierrors.IsNotFound(err) {
				return fmt.Errorf("class %s is not gone", name)
			}
			continue
		}
		_, tokenErr := liveToken(ctx, w, name)
		if err := errors.Join(err, tokenErr, k.configs.isLatest(ctx, w, name)); err != nil {
			return err
		}
	}
	return nil
}

// blur leaves out the tokens, which settled has tried on the ignition server.
func (*karpenter) blur(object *unstructured.Unstructured) bool {
	switch object.GetKind() {
	case "Secret":
		for _, key := range []string{"token", "old_token", "value"} {
			unstructured.RemoveNestedField(object.Object, "data", key)
		}
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "hypershift.openshift.io/last-token-generation-time")
		// The ignition server deletes a retired token two hours later.
		return object.GetAnnotations()["hypershift.openshift.io/ignition-token-expiration-timestamp"] == ""
	case "Deployment":
		// It covers the kubeconfig, and each world has a hosted cluster of its own.
		unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "annotations", "karpenter.nodeworks.io/inputs")
	case "EC2NodeClass":
		unstructured.RemoveNestedField(object.Object, "spec", "userData")
	}
	return true
}
