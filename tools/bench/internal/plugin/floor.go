package plugin

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// measureFloor adds the time in which the API server sends the two large lists that topology needs, to a client that decodes nothing.
func measureFloor(ctx context.Context, run *report.Run, cluster *testenv.Cluster) error {
	bare, err := discovery.NewDiscoveryClientForConfig(cluster.Config)
	if err != nil {
		return err
	}
	fetch := func(path string) (int64, error) {
		body, err := bare.RESTClient().Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON).Stream(ctx)
		if err != nil {
			return 0, err
		}
		defer body.Close()
		return io.Copy(io.Discard, body)
	}
	var podBytes int64
	took, err := median(run, func() error {
		var lists errgroup.Group
		lists.Go(func() (err error) {
			podBytes, err = fetch("/api/v1/pods")
			return err
		})
		lists.Go(func() error {
			_, err := fetch("/apis/topology.node.k8s.io/v1alpha2/noderesourcetopologies")
			return err
		})
		return lists.Wait()
	})
	if err == nil {
		run.Add(report.Row{Work: fmt.Sprintf("A client that only receives the topologies and %d MiB of pods", podBytes>>20), Ours: report.Seconds(took).Text})
	}
	return err
}
