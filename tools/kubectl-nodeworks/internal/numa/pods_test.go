package numa_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
)

// smallPages makes every list that is read in pages take one object at a time.
type smallPages struct{ client.Reader }

func (r smallPages) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if new(client.ListOptions).ApplyOptions(options).Limit > 0 {
		options = append(options, client.Limit(1))
	}
	return r.Reader.List(ctx, list, options...)
}

func TestPodsOfEveryPageCount(t *testing.T) {
	s := newSite(t)
	worker := s.addNode(kubelet.TwoZones("worker")).publish()
	for _, name := range []string{"a", "b", "c"} {
		s.Expect(worker.start(sharedPod(name, 2))).To(BeTrue())
	}
	read, err := numa.Read(t.Context(), smallPages{cluster.Client})
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(read.Nodes[0].Unrequested()["cpu"]).To(BeComparableTo(resource.MustParse("22")))
}
