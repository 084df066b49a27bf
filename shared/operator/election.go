package operator

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"uuid"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	// DefaultLeaseDuration is OpenShift's, which lets a leader ride out a restart of the API server.
	DefaultLeaseDuration = 137 * time.Second
	minLeaseDuration     = 2 * time.Second

	// holderPrefix tells our replicas from a stock component that contends for the same Lease.
	holderPrefix = "nodeworks_"
)

// IsOurHolder reports whether a Lease's holderIdentity is that of a Nodeworks operator.
func IsOurHolder(identity string) bool {
	return strings.HasPrefix(identity, holderPrefix)
}

// leaseTimes derives the other two times from the duration. The leader gives up well before anyone
// else may take over. Retries are frequent, so that a Lease that comes free goes to one of our
// replicas, not to a stock component that looks every 26 s.
func leaseTimes(duration time.Duration) (renewDeadline, retryPeriod time.Duration) {
	return max(duration-30*time.Second, duration*2/3), min(2*time.Second, duration/8)
}

func electThrough(settings *manager.Options, config *rest.Config, lease types.NamespacedName, duration time.Duration) error {
	if duration < minLeaseDuration {
		return fmt.Errorf("--leader-elect-lease-duration is %s; it must be at least %s", duration, minLeaseDuration)
	}
	duration = duration.Truncate(time.Second) // as the Lease records it
	renewDeadline, retryPeriod := leaseTimes(duration)

	host, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("naming this replica: %w", err)
	}
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2 // one hung request must not cost the Lease
	leases, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return err
	}
	leaseRenewed.WithLabelValues(lease.String()).Set(0)
	settings.LeaderElection = true
	settings.LeaderElectionID = lease.Name
	settings.LeaderElectionReleaseOnCancel = true
	settings.LeaseDuration, settings.RenewDeadline, settings.RetryPeriod = &duration, &renewDeadline, &retryPeriod
	settings.LeaderElectionResourceLockInterface = &reportingLock{Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: holderPrefix + host + "_" + uuid.NewV4().String()},
	}}
	return nil
}

var leaseHolder = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "nodeworks_lease_holder",
	Help: "1 for the holder of the operator's Lease, as this replica last saw it. ours is false for a stock component.",
}, []string{"lease", "holder", "ours"})

var leaseRenewed = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "nodeworks_lease_renewed_timestamp_seconds",
	Help: "When anyone, a stock component included, last renewed the operator's Lease, as this replica last saw it. 0 until it has seen that.",
}, []string{"lease"})

// reportingLock logs and exports who leads. The elector calls it from one goroutine at a time.
type reportingLock struct {
	resourcelock.Interface
	holder string
}

func (l *reportingLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil {
		l.report(ctx, *record)
	}
	return record, raw, err
}

func (l *reportingLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, l.Interface.Create, record)
}

func (l *reportingLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, l.Interface.Update, record)
}

// write waits for the answer even on shutdown. Otherwise a replica could win the Lease unawares, as the leader
// lets go of it in the same rollout, and never release it. The deadline stays: it ends a leader's term.
func (l *reportingLock) write(
	ctx context.Context, send func(context.Context, resourcelock.LeaderElectionRecord) error, record resourcelock.LeaderElectionRecord,
) error {
	lasting := context.WithoutCancel(ctx)
	if deadline, has := ctx.Deadline(); has {
		var cancel context.CancelFunc
		lasting, cancel = context.WithDeadline(lasting, deadline)
		defer cancel()
	}
	err := send(lasting, record)
	if err == nil {
		l.report(ctx, record)
	}
	return err
}

func (l *reportingLock) report(ctx context.Context, record resourcelock.LeaderElectionRecord) {
	leaseRenewed.WithLabelValues(l.Describe()).Set(float64(max(0, record.RenewTime.Unix())))
	holder := record.HolderIdentity
	if holder == l.holder {
		return
	}
	l.holder = holder
	leaseHolder.DeletePartialMatch(prometheus.Labels{"lease": l.Describe()})
	if holder == "" {
		return
	}
	leaseHolder.WithLabelValues(l.Describe(), holder, strconv.FormatBool(IsOurHolder(holder))).Set(1)
	klog.FromContext(ctx).Info("The Lease has a new holder", "lease", l.Describe(), "holder", holder, "thisReplica", holder == l.Identity())
}
