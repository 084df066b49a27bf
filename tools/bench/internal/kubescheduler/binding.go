package kubescheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	bindingNamespace       = "clusters-binding"
	raisedQPS        int32 = 500
)

// measureBinding runs the same kube-scheduler from HyperShift's objects and from ours, on the same pods.
func measureBinding(ctx context.Context, run *report.Run) (err error) {
	nodes := run.Sized(500)
	guest, err := sim.StartGuest(ctx, nodes)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, guest.Stop()) }()
	return withManagement(ctx, func(m *management) error {
		b := &binding{management: m, guest: guest, pods: run.Sized(2000)}
		if err := b.writeObjects(ctx); err != nil {
			return err
		}
		var stock report.Figure
		if !run.Alone {
			if stock, err = b.measure(ctx, scheduler.ComponentName, corev1.DefaultSchedulerName); err != nil {
				return err
			}
		}
		ours, err := b.measure(ctx, deploymentName, deploymentName)
		if err != nil {
			return err
		}
		run.Compare(fmt.Sprintf("bind %d pods on %d nodes, ours at qps %d", b.pods, nodes, raisedQPS), stock, ours, 2)
		return nil
	})
}

type binding struct {
	*management
	guest *sim.Guest
	pods  int
}

// writeObjects runs the operator until it has written the tuned scheduler.
func (b *binding) writeObjects(ctx context.Context) error {
	credentials, err := sim.NewCredentials(b.guest.Cluster)
	if err != nil {
		return err
	}
	if err := b.optIn(ctx, bindingNamespace, credentials, v1alpha1.HostedSchedulerSpec{ClientConnection: v1alpha1.ClientConnection{QPS: new(raisedQPS)}}); err != nil {
		return err
	}
	operator, err := b.startOperator()
	if err != nil {
		return err
	}
	defer operator.Kill()
	return testenv.Await(ctx, "the operator to write its Deployment", func(ctx context.Context) error {
		return b.Client.Get(ctx, client.ObjectKey{Namespace: bindingNamespace, Name: deploymentName}, &appsv1.Deployment{})
	})
}

// measure starts a scheduler on a backlog of pods, and times it from its first binding to its last.
func (b *binding) measure(ctx context.Context, deploymentName, schedulerName string) (report.Figure, error) {
	var deployment appsv1.Deployment
	options, err := sim.SchedulerPods(ctx, b.guest.Cluster)
	if err := errors.Join(err, b.Client.Get(ctx, client.ObjectKey{Namespace: bindingNamespace, Name: deploymentName}, &deployment), b.guest.DeletePods(ctx),
		parallel.Each(ctx, 0, b.pods, func(ctx context.Context, _ int) error { return b.guest.Client.Create(ctx, sim.NewPod(schedulerName)) })); err != nil {
		return report.Figure{}, err
	}
	// HyperShift's scheduler binds 50 pods a second.
	ctx, cancel := context.WithTimeout(ctx, testenv.Patience+time.Duration(b.pods)*time.Second/25)
	defer cancel()
	bound, err := b.guest.Client.Watch(ctx, &corev1.PodList{}, client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("spec.nodeName", "")})
	if err != nil {
		return report.Figure{}, err
	}
	defer bound.Stop()

	runner := podrunner.New(b.Cluster, options)
	defer runner.Close()
	pod, err := runner.Start(podrunner.FromTemplate(&deployment, deployment.Spec.Template, ""))
	if err != nil {
		return report.Figure{}, err
	}
	var first time.Time
	count := 0
	for event := range bound.ResultChan() {
		if event.Type != watch.Added {
			continue
		}
		if count++; count == 1 {
			first = time.Now()
		}
		if count == b.pods {
			took := time.Since(first).Seconds()
			return report.Figure{Value: took, Text: fmt.Sprintf("%.0f pods/s", float64(b.pods)/took)}, nil
		}
	}
	return report.Figure{}, fmt.Errorf("%s bound %d of %d pods\n%s", deploymentName, count, b.pods, pod.Describe())
}
