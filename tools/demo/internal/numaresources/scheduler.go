package numaresources

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/stage"
)

// A node's 28 CPUs would hold three of these pods, but each of its two zones only one.
const (
	zoneCPUs     = 14
	workloadPods = 6
	workloadCPUs = 8
	workloadKey  = "workload"
)

var workload = []client.ListOption{client.InNamespace(metav1.NamespaceDefault), client.HasLabels{workloadKey}}

// outcome sorts the workload's pods. A pod that is none of these has yet to be decided on.
type outcome struct{ running, refused, held []corev1.Pod }

func compareSchedulers(ctx context.Context, s *stage.Stage) error {
	s.Step("Send %d pods of %d pinned CPUs to the default scheduler, which sees only each node's total.", workloadPods, workloadCPUs)
	blind, err := runWorkload(ctx, s, corev1.DefaultSchedulerName, "the kubelets refuse two, for good", 4, 2, 0)
	if err != nil {
		return err
	}
	if err := s.ShowPlugin(ctx, cli.ExitNo, []string{"explain", "pod", blind.refused[0].Name}, "TopologyAffinityError"); err != nil {
		return err
	}
	if err := s.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(metav1.NamespaceDefault), client.HasLabels{workloadKey}); err != nil {
		return err
	}

	s.Step("Delete them, create a NUMAResourcesScheduler, and send the same pods to it.")
	if err := s.Show(ctx, "apply", "--filename=manifests/numaresources/samples/scheduler.yaml"); err != nil {
		return err
	}
	scheduler := &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName}
	if err := awaitConditions(ctx, s, "it is Available", scheduler, &scheduler.Status.Conditions, numav1.ConditionAvailable); err != nil {
		return err
	}
	aware, err := runWorkload(ctx, s, scheduler.Status.SchedulerName, "it binds the four that fit, and holds the others", 4, 0, 2)
	if err != nil {
		return err
	}

	s.Step("Ask why a pod waits.")
	if err := explainWaiting(ctx, s, aware.held[0].Name); err != nil {
		return err
	}

	s.Step("End one pod.")
	if err := s.Client.Delete(ctx, &aware.running[0]); err != nil {
		return err
	}
	if aware, err = expectOutcome(ctx, s, "a pod that waited takes its zone", 4, 0, 1); err != nil {
		return err
	}
	s.Say("Pods that a kubelet refused: %d with the default scheduler, %d with ours.", len(blind.refused), len(aware.refused))
	return nil
}

func explainWaiting(ctx context.Context, s *stage.Stage, pod string) error {
	const left = zoneCPUs - workloadCPUs
	for _, node := range nodeNames {
		if err := expectFree(ctx, s, node, node+" reports a pod in each zone", []int64{left, left}); err != nil {
			return err
		}
	}
	return errors.Join(
		s.ShowPlugin(ctx, 0, append([]string{"topology"}, nodeNames...), fmt.Sprintf("largest pinned pod: %d cpu", left)),
		s.ShowPlugin(ctx, cli.ExitNo, []string{"explain", "pod", pod}, fmt.Sprintf("%d cpu in one zone", workloadCPUs)),
	)
}

func runWorkload(ctx context.Context, s *stage.Stage, scheduler, claim string, running, refused, held int) (outcome, error) {
	var errs []error
	for i := range workloadPods {
		pod := kubelet.PinnedPod(fmt.Sprintf("%s-%d", scheduler, i), workloadCPUs, kubelet.GiB)
		pod.Labels = map[string]string{workloadKey: scheduler}
		pod.Spec.SchedulerName, pod.Spec.NodeSelector = scheduler, map[string]string{mcp.NodeRolePrefix + pool: ""}
		errs = append(errs, s.Client.Create(ctx, pod))
	}
	if err := errors.Join(errs...); err != nil {
		return outcome{}, err
	}
	return expectOutcome(ctx, s, claim, running, refused, held)
}

func expectOutcome(ctx context.Context, s *stage.Stage, claim string, running, refused, held int) (seen outcome, err error) {
	err = s.Check(ctx, claim, func(ctx context.Context) error {
		var pods corev1.PodList
		if err := s.Client.List(ctx, &pods, workload...); err != nil {
			return err
		}
		seen = outcome{}
		for _, pod := range pods.Items {
			switch {
			case pod.Status.Phase == corev1.PodRunning:
				seen.running = append(seen.running, pod)
			case pod.Status.Phase == corev1.PodFailed:
				seen.refused = append(seen.refused, pod)
			case pod.Spec.NodeName == "" && len(pod.Status.Conditions) > 0:
				seen.held = append(seen.held, pod)
			}
		}
		if len(seen.running) != running || len(seen.refused) != refused || len(seen.held) != held || len(pods.Items) != running+refused+held {
			return fmt.Errorf("of %d pods, %d run, %d are refused and %d are held", len(pods.Items), len(seen.running), len(seen.refused), len(seen.held))
		}
		return nil
	})
	return seen, err
}
