package topology_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/cpuset"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// expectBounded fails if work allocates more than any input of that size should need.
func expectBounded(g Gomega, size int, work func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	g.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 16<<20+1000*size))
}

func FuzzCPUSet(f *testing.F) {
	for _, seed := range []string{"", "0-3,8", "3,1,1", "9999", "0-2000000000", "2-1", "+1", "1--2", "0-9999,0-9999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		var set, again topology.CPUSet
		var err error
		if expectBounded(g, len(text), func() { err = set.UnmarshalText([]byte(text)) }); err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("CPU list")))
			return
		}
		kubelets, err := cpuset.Parse(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]int(set)).To(Equal(kubelets.List()))
		g.Expect(again.UnmarshalText([]byte(set.String()))).To(Succeed())
		g.Expect(again).To(Equal(set))
	})
}

func FuzzDecode(f *testing.F) {
	const kubelet = `{"cpuManagerPolicy":"static","cpuManagerPolicyOptions":{"full-pcpus-only":"true"},"source":"configz","optionsKnown":true}`
	const devices = `[{"resource":"a/b","zones":"0,1","allocatable":2,"available":1}]`
	const pods = `[{"namespace":"a","name":"b","uid":"c","containers":[{"name":"d","cpus":"0-1","memory":{"memory":5},"memoryZones":"0","devices":[{"resource":"a/b","count":1}]}]}]`
	f.Add("node-0", int64(4), kubelet, devices, pods, `[{"id":0,"cores":["0,2","1,3"]}]`, `"1-3"`)
	f.Add("node-64", int64(-1), "", "", "", "", "")
	f.Add("node-1", int64(4), kubelet, `[{"zones":"0,64"}]`, pods, "", "")
	f.Add("node-0", int64(4), kubelet, "", "", `[{"cores":[`+strings.Repeat(`"0-9999",`, 200)+`"0"]}]`, "")
	f.Fuzz(func(t *testing.T, zone string, cpus int64, kubelet, devices, pods, sockets, allocatable string) {
		amount := *resource.NewQuantity(cpus, resource.DecimalSI)
		nrt := &nrtv1alpha2.NodeResourceTopology{
			Name: "worker",
			Attributes: nrtv1alpha2.AttributeList{
				{Name: topology.AttributeKubelet, Value: kubelet}, {Name: topology.AttributeDevices, Value: devices}, {Name: topology.AttributePods, Value: pods},
			},
			Zones: nrtv1alpha2.ZoneList{{
				Name: zone, Type: "Node", Costs: nrtv1alpha2.CostList{{Name: zone, Value: 10}},
				Resources:  nrtv1alpha2.ResourceInfoList{{Name: "cpu", Capacity: amount, Allocatable: amount}},
				Attributes: nrtv1alpha2.AttributeList{{Name: topology.ZoneAttributeSockets, Value: sockets}, {Name: topology.ZoneAttributeAllocatableCPUs, Value: allocatable}},
			}},
		}
		g := NewWithT(t)
		var node *topology.Node
		var err error
		if expectBounded(g, len(kubelet+devices+pods+sockets+allocatable+zone), func() { node, err = topology.Decode(nrt) }); err != nil {
			g.Expect(err).To(MatchError(HavePrefix("reading NodeResourceTopology worker: ")))
			return
		}
		again, err := topology.Decode(node.Encode())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.Encode()).To(Equal(node.Encode()))
	})
}

func TestTooManyResourcesAreRefused(t *testing.T) {
	node := topology.Node{Zones: []topology.Zone{{Resources: map[topology.ResourceName]topology.Amounts{}}}}
	for i := range 257 {
		NewWithT(t).Expect(topology.Decode(node.Encode())).Error().NotTo(HaveOccurred())
		node.Zones[0].Resources[topology.ResourceName(fmt.Sprint("example.com/", i))] = topology.Amounts{}
	}
	NewWithT(t).Expect(topology.Decode(node.Encode())).Error().To(MatchError(ContainSubstring("at most 256")))
}
