package numaoperator

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

const (
	rollouts    = 5
	poolUpdates = 30
	// quiet is long enough for either operator to finish with one change.
	quiet = 500 * time.Millisecond
	image = "example.com/numa:1"
)

// run is one operator on a cluster of its own.
type run struct {
	*testenv.Cluster
	proxy    *faultproxy.Proxy
	process  *testenv.Process
	instance *numav1.NUMAResourcesOperator
}

func measure(ctx context.Context, binary string, nodes int) (result figures, err error) {
	r := run{instance: &numav1.NUMAResourcesOperator{Name: numav1.OperatorName}}
	if r.Cluster, err = startCluster(ctx, nodes); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, r.Stop()) }()
	if r.proxy, err = faultproxy.Start(r.Config); err != nil {
		return result, err
	}
	defer r.proxy.Close()
	if err := r.start(ctx, binary); err != nil {
		return result, err
	}
	time.Sleep(4 * quiet)
	started, err := r.process.Usage()
	if err != nil {
		return result, err
	}
	for i := range rollouts {
		noticed, err := r.rollOut(ctx, i)
		if err != nil {
			return result, fmt.Errorf("%w\n%s", err, r.process.Tail())
		}
		result.noticed += noticed / rollouts
	}
	err = r.updatePools(ctx, &result, started.CPU)
	return result, err
}

// start gives both operators the same flags, environment and resources.
func (r *run) start(ctx context.Context, binary string) error {
	kubeconfig, err := r.WriteKubeconfig(r.proxy.Config(), namespace)
	if err != nil {
		return err
	}
	r.process, err = r.StartProcess(testenv.Command{
		Path: binary,
		Args: []string{"--enable-metrics=false", "--health-probe-bind-address=0", "--image-exporter=" + image, "--image-scheduler=" + image},
		Env:  []string{"KUBECONFIG=" + kubeconfig, "NAMESPACE=" + namespace, "SCHEDULER_IMAGE_VALIDATION=false"},
	})
	if err != nil {
		return err
	}
	for _, pool := range pools {
		r.instance.Spec.NodeGroups = append(r.instance.Spec.NodeGroups, numav1.NodeGroup{PoolName: &pool})
	}
	scheduler := &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName}
	scheduler.Spec.SchedulerImage = image
	if err := errors.Join(r.Client.Create(ctx, r.instance), r.Client.Create(ctx, scheduler)); err != nil {
		return err
	}
	return testenv.Await(ctx, "the workloads", func(ctx context.Context) error {
		deployment := &appsv1.Deployment{Namespace: namespace, Name: "secondary-scheduler"}
		return errors.Join(r.reportDaemonSets(ctx, 0),
			r.patchStatus(ctx, deployment, `{"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "conditions": [{"type": "Available", "status": "True"}]}`))
	})
}

func (r *run) patchStatus(ctx context.Context, object client.Object, status string) error {
	return r.Client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`)))
}

// reportDaemonSets does the DaemonSet controller's part, ahead of any generation.
func (r *run) reportDaemonSets(ctx context.Context, ready int) error {
	var errs []error
	for _, pool := range pools {
		daemonSet := &appsv1.DaemonSet{Namespace: namespace, Name: rte.ComponentName(r.instance.Name, pool)}
		errs = append(errs, r.patchStatus(ctx, daemonSet,
			fmt.Sprintf(`{"observedGeneration": 1000, "desiredNumberScheduled": 1, "updatedNumberScheduled": 1, "numberReady": %d}`, ready)))
	}
	return errors.Join(errs...)
}

// rollOut changes the log level and lets the rollout take longer each round, to sample all phases of a poll.
func (r *run) rollOut(ctx context.Context, round int) (time.Duration, error) {
	level := []numav1.LogLevel{numav1.LogLevelDebug, numav1.LogLevelNormal}[round%2]
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"logLevel": %q}}`, level))
	if err := errors.Join(r.reportDaemonSets(ctx, 0), r.Client.Patch(ctx, r.instance, patch)); err != nil {
		return 0, err
	}
	if err := r.await(ctx, numav1.ConditionProgressing); err != nil {
		return 0, err
	}
	time.Sleep(quiet + time.Duration(round)*time.Second)
	if err := r.reportDaemonSets(ctx, 1); err != nil {
		return 0, err
	}
	ready := time.Now()
	err := r.await(ctx, numav1.ConditionAvailable)
	return time.Since(ready), err
}

func (r *run) await(ctx context.Context, kind string) error {
	return testenv.Await(ctx, kind, func(ctx context.Context) error {
		if err := r.Client.Get(ctx, client.ObjectKeyFromObject(r.instance), r.instance); err != nil {
			return err
		}
		if !meta.IsStatusConditionTrue(r.instance.Status.Conditions, kind) {
			return fmt.Errorf("the conditions are %v", r.instance.Status.Conditions)
		}
		return nil
	})
}

// updatePools changes the message of a pool's condition, as the machine config operator does at each step of its work.
func (r *run) updatePools(ctx context.Context, result *figures, startCPU time.Duration) error {
	time.Sleep(quiet)
	writes := r.proxy.Count(faultproxy.Writes)
	before, err := r.process.Usage()
	if err != nil {
		return err
	}
	result.rolloutCPU = before.CPU - startCPU
	for i := range poolUpdates {
		status := fmt.Sprintf(`{"conditions": [{"type": "Updated", "status": "True", "message": "step %d"}]}`, i)
		if err := r.patchStatus(ctx, mco.NewPool(pools[i%len(pools)]), status); err != nil {
			return err
		}
		time.Sleep(quiet)
	}
	after, err := r.process.Usage()
	result.writes, result.cpu, result.resident = r.proxy.Count(faultproxy.Writes)-writes, after.CPU-before.CPU, after.Resident
	return err
}
