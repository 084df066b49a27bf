package machineset

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// postsAtOnce is enough that the API server never waits for the client.
const postsAtOnce = 128

// measureFloor adds the time that no controller can beat: that of the requests to /scale and the creates alone,
// with nothing read, watched or reported.
func (b *bench) measureFloor(ctx context.Context, sets, replicas int) error {
	account, err := sim.OperatorConfig(ctx, b.Cluster)
	if err != nil {
		return err
	}
	proxy, err := faultproxy.Start(account)
	if err != nil {
		return err
	}
	defer proxy.Close()
	proxy.Inject(faultproxy.Writes, faultproxy.Delay(writeDelay))
	bare, err := discovery.NewDiscoveryClientForConfig(proxy.Config())
	if err != nil {
		return err
	}
	times := make([]time.Duration, b.Rounds)
	for i := range times {
		if times[i], err = b.postBare(ctx, bare, sets, replicas); err != nil {
			return err
		}
	}
	b.Add(report.Row{Work: "  The same from a client that only posts the Machines", Ours: report.Seconds(report.Median(times)).Text})
	return nil
}

func (b *bench) postBare(ctx context.Context, bare discovery.DiscoveryInterface, count, replicas int) (time.Duration, error) {
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return 0, err
	}
	sets, err := b.addSets(ctx, namespace, count, 0)
	if err != nil {
		return 0, err
	}
	bodies := make([][]byte, count*replicas)
	for i := range bodies {
		machine := sim.NewMember(sets[i/replicas], memberName(i))
		machine.SetGroupVersionKind(machinev1.GroupVersion.WithKind("Machine"))
		if bodies[i], err = json.Marshal(machine); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	var posts errgroup.Group
	posts.SetLimit(postsAtOnce)
	posts.Go(func() error {
		return parallel.Each(ctx, 0, count, func(ctx context.Context, i int) error { return sim.Scale(ctx, b.Client, sets[i], int32(replicas)) })
	})
	for _, body := range bodies {
		posts.Go(func() error {
			return bare.RESTClient().Post().AbsPath("/apis", machinev1.GroupVersion.String()).Namespace(namespace).Resource("machines").
				SetHeader("Content-Type", "application/json").Param("fieldValidation", metav1.FieldValidationIgnore).Body(body).Do(ctx).Error()
		})
	}
	err = posts.Wait()
	took := time.Since(began)
	return took, errors.Join(err, b.Client.DeleteAllOf(ctx, &machinev1.Machine{}, client.InNamespace(namespace)))
}
