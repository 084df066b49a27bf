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

// trial is one operator on a cluster of its own.
type trial struct {
	*testenv.Cluster
	pools    []string
	proxy    *faultproxy.Proxy
	process  *testenv.Process
	instance *numav1.NUMAResourcesOperator
}

func measure(ctx context.Context, size shape, binary string, args ...string) (result *figures, err error) {
	result = &figures{}
	t := trial{pools: size.poolNames(), instance: &numav1.NUMAResourcesOperator{Name: numav1.OperatorName}}
	if t.Cluster, err = startCluster(ctx, size); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, t.Stop()) }()
	if t.proxy, err = faultproxy.Start(t.Config); err != nil {
		return result, err
	}
	defer t.proxy.Close()
	if err := t.start(ctx, binary, args); err != nil {
		return result, err
	}
	defer func() { _ = t.process.Stop() }() // the figures stand however it ends
	time.Sleep(4 * quiet)
	started, err := t.process.Usage()
	if err != nil {
		return result, err
	}
	for i := range rollouts {
		noticed, err := t.rollOut(ctx, i)
		if err != nil {
			return result, fmt.Errorf("%w\n%s", err, t.process.Tail())
		}
		result.noticed += noticed / rollouts
	}
	err = t.updatePools(ctx, result, started.CPU)
	return result, err
}

// start gives both operators the same flags, environment and resources.
func (t *trial) start(ctx context.Context, binary string, args []string) error {
	kubeconfig, err := t.WriteKubeconfig(t.proxy.Config(), namespace)
	if err != nil {
		return err
	}
	t.process, err = t.StartProcess(testenv.Command{
		Path: binary,
		Args: append(args, "--enable-metrics=false", "--health-probe-bind-address=0", "--image-exporter="+image, "--image-scheduler="+image),
		Env:  []string{"KUBECONFIG=" + kubeconfig, "NAMESPACE=" + namespace, "SCHEDULER_IMAGE_VALIDATION=false"},
	})
	if err != nil {
		return err
	}
	for _, pool := range t.pools {
		t.instance.Spec.NodeGroups = append(t.instance.Spec.NodeGroups, numav1.NodeGroup{PoolName: &pool})
	}
	scheduler := &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName}
	scheduler.Spec.SchedulerImage = image
	if err := errors.Join(t.Client.Create(ctx, t.instance), t.Client.Create(ctx, scheduler)); err != nil {
		return err
	}
	return testenv.Await(ctx, "the workloads", func(ctx context.Context) error {
		deployment := &appsv1.Deployment{Namespace: namespace, Name: "secondary-scheduler"}
		return errors.Join(t.reportDaemonSets(ctx, 0),
			t.patchStatus(ctx, deployment, `{"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "conditions": [{"type": "Available", "status": "True"}]}`))
	})
}

func (t *trial) patchStatus(ctx context.Context, object client.Object, status string) error {
	return t.Client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`)))
}

// reportDaemonSets does the DaemonSet controller's part, ahead of any generation.
func (t *trial) reportDaemonSets(ctx context.Context, ready int) error {
	var errs []error
	for _, pool := range t.pools {
		daemonSet := &appsv1.DaemonSet{Namespace: namespace, Name: rte.ComponentName(t.instance.Name, pool)}
		errs = append(errs, t.patchStatus(ctx, daemonSet,
			fmt.Sprintf(`{"observedGeneration": 1000, "desiredNumberScheduled": 1, "updatedNumberScheduled": 1, "numberReady": %d}`, ready)))
	}
	return errors.Join(errs...)
}

// rollOut changes the log level and lets the rollout take longer each round, to sample all phases of a poll.
func (t *trial) rollOut(ctx context.Context, round int) (time.Duration, error) {
	level := []numav1.LogLevel{numav1.LogLevelDebug, numav1.LogLevelNormal}[round%2]
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"logLevel": %q}}`, level))
	if err := errors.Join(t.reportDaemonSets(ctx, 0), t.Client.Patch(ctx, t.instance, patch)); err != nil {
		return 0, err
	}
	if err := t.await(ctx, numav1.ConditionProgressing); err != nil {
		return 0, err
	}
	time.Sleep(quiet + time.Duration(round)*time.Second)
	if err := t.reportDaemonSets(ctx, 1); err != nil {
		return 0, err
	}
	ready := time.Now()
	err := t.await(ctx, numav1.ConditionAvailable)
	return time.Since(ready), err
}

func (t *trial) await(ctx context.Context, kind string) error {
	return testenv.Await(ctx, kind, func(ctx context.Context) error {
		if err := t.Client.Get(ctx, client.ObjectKeyFromObject(t.instance), t.instance); err != nil {
			return err
		}
		if !meta.IsStatusConditionTrue(t.instance.Status.Conditions, kind) {
			return fmt.Errorf("the conditions are %v", t.instance.Status.Conditions)
		}
		return nil
	})
}

// updatePools changes the message of a pool's condition, as the machine config operator does at each step of its work.
func (t *trial) updatePools(ctx context.Context, result *figures, startCPU time.Duration) error {
	time.Sleep(quiet)
	writes := t.proxy.Count(faultproxy.Writes)
	before, err := t.process.Usage()
	if err != nil {
		return err
	}
	result.rolloutCPU = before.CPU - startCPU
	for i := range poolUpdates {
		status := fmt.Sprintf(`{"conditions": [{"type": "Updated", "status": "True", "message": "step %d"}]}`, i)
		if err := t.patchStatus(ctx, mco.NewPool(t.pools[i%len(t.pools)]), status); err != nil {
			return err
		}
		time.Sleep(quiet)
	}
	after, err := t.process.Usage()
	result.writes, result.cpu, result.whole = t.proxy.Count(faultproxy.Writes)-writes, after.CPU-before.CPU, after
	return err
}
