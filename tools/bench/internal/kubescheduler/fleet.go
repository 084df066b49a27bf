package kubescheduler

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	smallFleet, largeFleet = 10, 500
	unrelatedObjects       = 20_000

	memoryLimit  = 100 << 20
	latencyLimit = 500 * time.Millisecond
	rest         = 15 * time.Second
	edits        = 50
)

// measureFleet has one operator serve many hosted clusters. It has no peer: HyperShift runs one
// control-plane-operator for each cluster, which does far more than the scheduler.
func measureFleet(ctx context.Context, run *report.Run) error {
	return withManagement(ctx, func(m *management) (err error) {
		f := &fleet{management: m, run: run}
		if f.credentials, err = sim.NewCredentials(m.Cluster); err != nil {
			return err
		}
		// The operator is sent none of these, so more of them would only fill the API server's memory.
		if err := parallel.Each(ctx, 0, min(unrelatedObjects, run.Sized(unrelatedObjects)), f.addUnrelated); err != nil {
			return err
		}
		if run.Size == 1 {
			if _, err := f.measure(ctx, smallFleet); err != nil {
				return err
			}
		}
		usage, err := f.measure(ctx, run.Sized(largeFleet))
		if err == nil {
			run.AddCost("Start, rest and edits", f.size, "clusters", usage)
		}
		return err
	})
}

type fleet struct {
	*management
	run         *report.Run
	credentials sim.Credentials
	size        int
}

func namespaceOf(i int) string { return fmt.Sprintf("clusters-c%d", i) }

func (f *fleet) addUnrelated(ctx context.Context, i int) error {
	object := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprintf("unrelated-%d", i)}
	content := map[string][]byte{"content": make([]byte, 4<<10)}
	rand.Read(content["content"])
	if i%2 == 0 {
		return f.Client.Create(ctx, &corev1.Secret{ObjectMeta: object, Data: content})
	}
	return f.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: object, BinaryData: content})
}

// measure grows the fleet, then starts an operator and keeps it until all is measured.
func (f *fleet) measure(ctx context.Context, size int) (usage testenv.Usage, err error) {
	if err := parallel.Each(ctx, f.size, size, func(ctx context.Context, i int) error {
		return f.optIn(ctx, namespaceOf(i), f.credentials, v1alpha1.HostedSchedulerSpec{})
	}); err != nil {
		return usage, err
	}
	f.size = size
	began := time.Now()
	operator, err := f.startOperator(f.run.ProfileFlags(strconv.Itoa(size))...)
	if err != nil {
		return usage, err
	}
	if err := f.awaitAll(ctx, v1alpha1.ConditionApplied); err != nil {
		return usage, fmt.Errorf("%w\n%s", err, operator.Tail())
	}
	f.add(report.Row{Work: "start until every scheduler is written", Ours: report.Seconds(time.Since(began)).Text})
	if err := errors.Join(parallel.Each(ctx, 0, size, f.reportPodsReady), f.awaitAll(ctx, v1alpha1.ConditionReady)); err != nil {
		return usage, err
	}
	if err := errors.Join(f.measureRest(ctx), f.measureEdits(ctx)); err != nil {
		return usage, err
	}
	if usage, err = operator.Usage(); err != nil {
		return usage, err
	}
	f.add(report.Row{
		Work: "peak resident memory", Ours: report.MiB(usage.PeakResident).Text, Target: "< " + report.MiB(memoryLimit).Text, Missed: usage.PeakResident >= memoryLimit,
	})
	return usage, operator.Stop()
}

func (f *fleet) add(row report.Row) {
	row.Work = fmt.Sprintf("%d clusters: %s", f.size, row.Work)
	f.run.Add(row)
}

func (f *fleet) awaitAll(ctx context.Context, condition string) error {
	// Asking for one at a time leaves the API server to the operator.
	for i := range f.size {
		if err := testenv.Await(ctx, namespaceOf(i)+" to be "+condition, func(ctx context.Context) error {
			var object v1alpha1.HostedScheduler
			err := f.Client.Get(ctx, client.ObjectKey{Namespace: namespaceOf(i), Name: "cluster"}, &object)
			if err == nil && !meta.IsStatusConditionTrue(object.Status.Conditions, condition) {
				err = fmt.Errorf("its conditions are %v", object.Status.Conditions)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// reportPodsReady does the Deployment controller's part.
func (f *fleet) reportPodsReady(ctx context.Context, i int) error {
	var deployment appsv1.Deployment
	if err := f.Client.Get(ctx, client.ObjectKey{Namespace: namespaceOf(i), Name: deploymentName}, &deployment); err != nil {
		return err
	}
	replicas := *deployment.Spec.Replicas
	deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas}
	return f.Client.Status().Update(ctx, &deployment)
}

func (f *fleet) measureRest(ctx context.Context) error {
	// The events for the last changes are sent in the background.
	if err := pause(ctx, 3*time.Second); err != nil {
		return err
	}
	before := f.proxy.Count(faultproxy.Writes)
	err := pause(ctx, rest)
	writes := f.proxy.Count(faultproxy.Writes) - before
	f.add(report.Row{Work: fmt.Sprintf("writes in %s at rest", rest), Ours: strconv.Itoa(writes), Target: "0", Missed: writes > 0, AtAnySize: true})
	return err
}

// measureEdits times a change of an HCP's profile, from sending it to seeing the Deployment's new template.
func (f *fleet) measureEdits(ctx context.Context) error {
	var times []time.Duration
	for i := range edits {
		took, err := f.edit(ctx, namespaceOf(i*f.size/edits))
		if err != nil {
			return err
		}
		times = append(times, took)
	}
	median, worst := report.Median(times), slices.Max(times)
	f.add(report.Row{
		Work: fmt.Sprintf("HCP edit to Deployment, median and worst of %d", edits), Ours: fmt.Sprintf("%d ms, %d ms", median.Milliseconds(), worst.Milliseconds()),
		Target: "< " + report.Seconds(latencyLimit).Text, Missed: worst >= latencyLimit, AtAnySize: true,
	})
	return nil
}

func (f *fleet) edit(ctx context.Context, namespace string) (time.Duration, error) {
	plane, err := hcp.GetHCP(ctx, f.Client, namespace)
	if err != nil {
		return 0, err
	}
	profile := configv1.HighNodeUtilization
	if plane.Spec.Configuration != nil && plane.Spec.Configuration.Scheduler.Profile == profile {
		profile = configv1.LowNodeUtilization
	}
	var before appsv1.Deployment
	if err := f.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: deploymentName}, &before); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
	defer cancel()
	changes, err := f.Client.Watch(ctx, &appsv1.DeploymentList{}, client.InNamespace(namespace), client.MatchingFields{"metadata.name": deploymentName})
	if err != nil {
		return 0, err
	}
	defer changes.Stop()

	began := time.Now()
	patch := fmt.Appendf(nil, `{"spec":{"configuration":{"scheduler":{"profile":%q}}}}`, profile)
	if err := f.Client.Patch(ctx, plane, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return 0, err
	}
	for change := range changes.ResultChan() {
		if after, ok := change.Object.(*appsv1.Deployment); ok && after.Generation > before.Generation {
			return time.Since(began), nil
		}
	}
	return 0, fmt.Errorf("the edit of %s never reached its Deployment", namespace)
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
