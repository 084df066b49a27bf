package karpenter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	toolscache "k8s.io/client-go/tools/cache"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	// joinInterval lets 500 nodes join in 10 s, which is about all that an API server takes on two cores.
	joinInterval  = 20 * time.Millisecond
	ec2Latency    = 50 * time.Millisecond
	callLimit     = 25
	approvalLimit = time.Second
)

// measureOneCluster measures rest, rotations, and a large scale-up.
func (r *rig) measureOneCluster(ctx context.Context) error {
	hosted, class, err := r.addCluster(ctx, "large")
	if err != nil {
		return err
	}
	if r.run.Size == 1 {
		if err := errors.Join(r.measureRest(ctx), r.measureRotation(ctx, hosted, class)); err != nil {
			return err
		}
	}
	return r.measureJoin(ctx, hosted.Guest, r.run.Sized(500))
}

func (r *rig) measureJoin(ctx context.Context, guest *sim.Guest, nodes int) error {
	r.AWS.Change(func(aws *sim.Behaviour) { aws.Latency = ec2Latency })
	requests := r.Releases.RegistryRequests.Load()
	var waits []time.Duration
	var took time.Duration
	usage, err := report.Spent(r.operator, func() (err error) {
		waits, took, err = r.join(ctx, guest, nodes, time.Duration(nodes)*joinInterval)
		return err
	})
	if err != nil {
		return err
	}
	r.run.AddCost("Nodes join, 50 a second", nodes, "nodes", usage)
	calls, worst := r.AWS.Calls("DescribeInstances"), slices.Max(waits)
	work := fmt.Sprintf("%d nodes join in %s: ", nodes, report.Seconds(took).Text)
	r.run.Add(report.Row{Work: work + "EC2 calls", Peer: strconv.Itoa(len(waits)), Ours: strconv.Itoa(calls), Target: fmt.Sprint("<= ", callLimit), Missed: calls > callLimit})
	r.run.Add(report.Row{
		Work: work + "CSR approved, median and worst", Ours: fmt.Sprintf("%d ms, %d ms", report.Median(waits).Milliseconds(), worst.Milliseconds()),
		Target: "< " + report.Seconds(approvalLimit).Text, Missed: worst >= approvalLimit,
	})

	if err := errors.Join(guest.Client.DeleteAllOf(ctx, &corev1.Node{}), guest.Client.DeleteAllOf(ctx, &karpv1.NodeClaim{}), pause(ctx, 3*time.Second)); err != nil {
		return err
	}
	requests = r.Releases.RegistryRequests.Load() - requests
	r.run.Add(report.Row{
		Work: fmt.Sprintf("registry requests while %d nodes come and go", nodes), Peer: "a fetch for each event", Ours: fmt.Sprint(requests),
		Target: "0", Missed: requests > 0, AtAnySize: true,
	})
	return nil
}

// join starts nodes evenly over a window, and returns how long each CSR waited and how long it all took.
// A claim learns its instance only just before the CSR comes, so no lookup can be made ahead.
func (r *rig) join(ctx context.Context, guest *sim.Guest, nodes int, window time.Duration) ([]time.Duration, time.Duration, error) {
	claim := func(i int) string { return fmt.Sprint("node-", i) }
	if err := parallel.Each(ctx, 0, nodes, func(ctx context.Context, i int) error { return guest.Claim(ctx, claim(i), sim.Instance{}) }); err != nil {
		return nil, 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, window+testenv.Patience)
	defer cancel()
	desk, err := watchApprovals(ctx, guest)
	if err != nil {
		return nil, 0, err
	}
	var joins errgroup.Group
	began := time.Now()
	for i := range nodes {
		time.Sleep(time.Until(began.Add(window * time.Duration(i) / time.Duration(nodes))))
		joins.Go(func() error {
			instance := r.AWS.Launch()
			if err := guest.RecordLaunch(ctx, claim(i), instance); err != nil {
				return err
			}
			if err := desk.obtain(ctx, sim.ClientApplication(instance)); err != nil {
				return err
			}
			if err := guest.Register(ctx, claim(i), instance); err != nil {
				return err
			}
			return desk.obtain(ctx, sim.ServingApplication(instance))
		})
	}
	err = joins.Wait()
	return desk.waits, time.Since(began), err
}

// approvals times CSRs through one watch, which leaves the API server to the operator.
type approvals struct {
	guest *sim.Guest
	// seen holds a channel for each CSR, which gets the time of its approval.
	seen sync.Map

	mu    sync.Mutex
	waits []time.Duration
}

func watchApprovals(ctx context.Context, guest *sim.Guest) (*approvals, error) {
	certificates, err := certificatesclient.NewForConfig(guest.Config)
	if err != nil {
		return nil, err
	}
	a := &approvals{guest: guest}
	observe := func(item any) {
		if csr := item.(*certificatesv1.CertificateSigningRequest); sim.IsApproved(csr) {
			select {
			case a.of(csr.Name) <- time.Now():
			default: // seen before
			}
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(certificates.RESTClient(), "certificatesigningrequests", "", fields.Everything()),
		ObjectType:    &certificatesv1.CertificateSigningRequest{},
		Handler:       toolscache.ResourceEventHandlerFuncs{AddFunc: observe, UpdateFunc: func(_, after any) { observe(after) }},
	})
	go informer.RunWithContext(ctx)
	toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return a, ctx.Err()
}

func (a *approvals) of(name string) chan time.Time {
	channel, _ := a.seen.LoadOrStore(name, make(chan time.Time, 1))
	return channel.(chan time.Time)
}

// obtain counts from before the CSR is sent.
func (a *approvals) obtain(ctx context.Context, application sim.Application) error {
	began := time.Now()
	name, err := a.guest.Apply(ctx, application)
	if err != nil {
		return err
	}
	select {
	case approved := <-a.of(name):
		a.mu.Lock()
		defer a.mu.Unlock()
		a.waits = append(a.waits, approved.Sub(began))
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for CSR %s to %s: %w", name, application.Signer, ctx.Err())
	}
}
