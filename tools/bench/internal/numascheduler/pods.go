package numascheduler

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// patience outlasts the five minutes after which a scheduler retries a pod that no event has woken.
const patience = 7 * time.Minute

// podWatch follows the pods that ask for the scheduler under test.
type podWatch struct {
	watch.Interface
	bound, running, failed sets.Set[string]
	// bindings are the times at which pods were first seen bound.
	bindings []time.Time
}

// watchPods sees changes from now on. It resumes, because a busy API server drops a watch that falls behind.
func watchPods(ctx context.Context, cluster *testenv.Cluster) (*podWatch, error) {
	core, err := coreclient.NewForConfig(cluster.Config)
	if err != nil {
		return nil, err
	}
	now, err := core.Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	source := cache.NewListWatchFromClient(core.RESTClient(), "pods", metav1.NamespaceDefault, fields.OneTermEqualSelector("spec.schedulerName", schedulerName))
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, now.ResourceVersion, source)
	return &podWatch{Interface: changes, bound: sets.New[string](), running: sets.New[string](), failed: sets.New[string]()}, err
}

// until takes events until done holds.
func (w *podWatch) until(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%d pods were bound, %d ran and %d failed: %w", len(w.bound), len(w.running), len(w.failed), context.Cause(ctx))
		case event := <-w.ResultChan():
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				return fmt.Errorf("the watch of pods ended: %v", event.Object)
			}
			w.note(pod)
		}
	}
	return nil
}

func (w *podWatch) note(pod *corev1.Pod) {
	if pod.Spec.NodeName != "" && !w.bound.Has(pod.Name) {
		w.bound.Insert(pod.Name)
		w.bindings = append(w.bindings, time.Now())
	}
	switch pod.Status.Phase {
	case corev1.PodRunning:
		w.running.Insert(pod.Name)
	case corev1.PodFailed:
		w.failed.Insert(pod.Name)
	default:
	}
}

// decided returns a test for whether the kubelets have admitted or refused that many pods.
func (w *podWatch) decided(pods int) func() bool {
	return func() bool { return len(w.running)+len(w.failed) >= pods }
}
