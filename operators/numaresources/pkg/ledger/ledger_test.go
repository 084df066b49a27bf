package ledger_test

import (
	"fmt"
	"testing"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/oracle"
)

// A rig is a kubelet with 14 free CPUs in each of two zones, its exporter, and a ledger.
type rig struct {
	*WithT
	*ledger.Ledger
	kubelet *kubelet.Kubelet
	stock   bool
	// configure edits each scan's input.
	configure func(*scan.Input)
	now       time.Time
}

func newRig(t *testing.T, stock bool, edit func(*kubelet.Config)) *rig {
	t.Helper()
	config := kubelet.TwoZones("node")
	if edit != nil {
		edit(&config)
	}
	r := &rig{WithT: NewWithT(t), Ledger: ledger.New(ledger.DefaultLag), stock: stock, configure: func(*scan.Input) {}, now: time.Unix(1e9, 0)}
	var err error
	r.kubelet, err = kubelet.New(config)
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(r.kubelet.Close)
	r.deliver(r.scan())
	return r
}

func withEachExporter(t *testing.T, test func(t *testing.T, stock bool)) {
	t.Helper()
	t.Run("our exporter", func(t *testing.T) { test(t, false) })
	t.Run("stock exporter", func(t *testing.T) { test(t, true) })
}

func (r *rig) scan() *nrtv1alpha2.NodeResourceTopology {
	input := r.kubelet.ScanInput()
	r.configure(&input)
	node, err := scan.Build(input)
	r.Expect(err).NotTo(HaveOccurred())
	nrt := node.Encode()
	if r.stock {
		nrt = oracle.AsStock(nrt)
	}
	nrt.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(r.now))}}
	return nrt
}

func (r *rig) deliver(nrt *nrtv1alpha2.NodeResourceTopology) {
	r.SetTopology(nrt, r.now)
	r.pass(0)
}

func (r *rig) pass(d time.Duration) {
	r.now = r.now.Add(d)
	r.Advance(r.now)
}

func (r *rig) bind(pod *corev1.Pod) *corev1.Pod {
	r.Reserve(pod, admission.NewPod(pod))
	r.SetPod(pod)
	return pod
}

func (r *rig) run(pod *corev1.Pod) *corev1.Pod {
	r.Expect(r.kubelet.Admit(pod).Admitted).To(BeTrue())
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.NewTime(r.now))}
	r.SetPod(pod)
	return pod
}

func (r *rig) freeCPUs() []admission.Range {
	var free []admission.Range
	for _, room := range r.Node(ledger.WhatIf{}).Rooms() {
		if room.Resource == corev1.ResourceCPU {
			free = append(free, room.Free)
		}
	}
	return free
}

func (r *rig) fits(cpus int64) bool {
	return r.Node(ledger.WhatIf{}).Predict(admission.NewPod(pinned("next", cpus))).Verdict == admission.Admitted
}

func exactly(first, second int64) []admission.Range {
	return []admission.Range{{Min: first, Max: first}, {Min: second, Max: second}}
}

func pinned(name string, cpus int64) *corev1.Pod { return kubelet.PinnedPod(name, cpus, kubelet.GiB) }

func TestFault08ReservationOutlivesAnOlderReport(t *testing.T) {
	withEachExporter(t, func(t *testing.T, stock bool) {
		t.Helper()
		r := newRig(t, stock, nil)
		r.run(r.bind(pinned("older", 10)))
		pending := r.bind(pinned("pending", 10))
		for range 3 {
			r.pass(time.Hour)
			r.deliver(r.scan())
			r.Expect(r.freeCPUs()).To(Equal(exactly(4, 4)))
			r.Expect(r.Unreported()).To(ConsistOf(HaveField("Name", "pending")))
		}
		r.run(pending)
		r.deliver(r.scan())
		r.Expect(r.freeCPUs()).To(Equal(exactly(4, 4)))
		r.Expect(r.Unreported()).To(BeEmpty())
	})
}

func TestFault10ReservationsEndWhateverTheFingerprintCovers(t *testing.T) {
	const device corev1.ResourceName = "example.com/device"
	withDevice := func(c corev1.Container) corev1.Container {
		c.Resources = corev1.ResourceRequirements{Limits: corev1.ResourceList{device: resource.MustParse("1")}}
		return c
	}
	plain := corev1.Container{Name: "plain"}
	other := func(spec corev1.PodSpec) *corev1.Pod {
		pod := pinned("other", 1)
		pod.Spec = spec
		return pod
	}
	cases := map[string]struct {
		edit    func(*kubelet.Config)
		prepare func(*rig)
	}{
		"finished Job pod": {
			func(c *kubelet.Config) { c.ListsFinishedPods = true },
			func(r *rig) {
				job := r.run(r.bind(other(corev1.PodSpec{Containers: []corev1.Container{plain}})))
				r.kubelet.Finish(job.UID)
				r.RemovePod(job.UID, r.now)
				r.pass(time.Hour)
				// The stock exporter does not know that it has finished.
				configure := r.configure
				r.configure = func(in *scan.Input) {
					configure(in)
					if r.stock {
						in.States = nil
					}
				}
			},
		},
		"device of an init container": {
			func(c *kubelet.Config) {
				c.Machine.Devices = []kubelet.Device{{Resource: device, ID: "0", Zones: topology.NewZoneSet(1)}}
			},
			func(r *rig) {
				r.run(r.bind(other(corev1.PodSpec{InitContainers: []corev1.Container{withDevice(corev1.Container{Name: "init"})}, Containers: []corev1.Container{plain}})))
			},
		},
		"device without topology": {
			func(c *kubelet.Config) { c.Machine.Devices = []kubelet.Device{{Resource: device, ID: "0"}} },
			func(r *rig) { r.run(r.bind(other(corev1.PodSpec{Containers: []corev1.Container{withDevice(plain)}}))) },
		},
		"excluded pod": {
			nil,
			func(r *rig) {
				configure := r.configure
				r.configure = func(in *scan.Input) {
					configure(in)
					in.Config.PodExclude = []exporterconfig.PodPattern{{NamespacePattern: "*", NamePattern: "other"}}
				}
				pod := pinned("other", 1)
				pod.Spec.Containers[0].Resources.Limits[corev1.ResourceCPU] = resource.MustParse("500m")
				pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("500m")
				r.run(r.bind(pod))
			},
		},
		"memory manager off": {
			func(c *kubelet.Config) { c.Settings.MemoryManagerPolicy = topology.MemoryPolicyNone },
			func(r *rig) {
				pod := pinned("other", 1)
				pod.Spec.Containers[0].Resources.Limits[corev1.ResourceCPU] = resource.MustParse("500m")
				pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("500m")
				r.run(r.bind(pod))
			},
		},
	}
	for name, c := range cases {
		for _, method := range []string{podfingerprint.MethodAll, podfingerprint.MethodWithExclusiveResources, ""} {
			t.Run(fmt.Sprintf("%s, fingerprint %q", name, method), func(t *testing.T) {
				withEachExporter(t, func(t *testing.T, stock bool) {
					t.Helper()
					r := newRig(t, stock, c.edit)
					r.configure = func(in *scan.Input) { in.FingerprintMethod = method }
					c.prepare(r)
					r.run(r.bind(pinned("pinned", 10)))
					r.deliver(r.scan())
					r.Expect(r.fits(4)).To(BeTrue(), "the node must stay usable meanwhile")
					if stock {
						r.pass(10 * time.Second)
						r.deliver(r.scan())
					}
					r.Expect(r.Unreported()).To(BeEmpty())
					r.Expect(r.freeCPUs()).To(Equal(exactly(4, 14)))
				})
			})
		}
	}
}

func TestStockReportThatStopsChangingIsTakenAsComplete(t *testing.T) {
	r := newRig(t, true, nil)
	r.configure = func(in *scan.Input) { in.FingerprintMethod = "" }
	r.run(r.bind(pinned("pod", 10)))
	r.deliver(r.scan())
	_, next := r.Advance(r.now)
	r.Expect(r.Unreported()).To(HaveLen(1))
	r.pass(next.Sub(r.now))
	r.Expect(r.freeCPUs()).To(Equal(exactly(4, 14)))
}

func TestRoomIsFreeOnlyOnceTheReportSaysSo(t *testing.T) {
	withEachExporter(t, func(t *testing.T, stock bool) {
		t.Helper()
		r := newRig(t, stock, nil)
		first := r.run(r.bind(pinned("first", 12)))
		r.run(r.bind(pinned("second", 12)))
		r.deliver(r.scan())

		// A forced deletion: the object goes while the containers still run.
		r.RemovePod(first.UID, r.now)
		r.pass(time.Hour)
		r.deliver(r.scan())
		r.Expect(r.fits(12)).To(BeFalse())

		r.kubelet.Remove(first.UID)
		r.deliver(r.scan())
		r.Expect(r.fits(12)).To(BeTrue())
	})
}

func TestSuccessorOfTheSameNameKeepsItsReservation(t *testing.T) {
	withEachExporter(t, func(t *testing.T, stock bool) {
		t.Helper()
		r := newRig(t, stock, nil)
		old := r.run(r.bind(pinned("web-0", 10)))
		r.deliver(r.scan())
		r.RemovePod(old.UID, r.now)
		r.bind(pinned("web-0", 10))
		// The exporter cannot tell whose entry it sees.
		r.configure = func(in *scan.Input) { in.States = nil }
		r.deliver(r.scan())
		r.Expect(r.Unreported()).To(HaveLen(1))
		r.Expect(r.fits(10)).To(BeFalse())
	})
}

func TestPodThatLeavesUnreportedCountsForAWhile(t *testing.T) {
	r := newRig(t, false, nil)
	r.run(r.bind(pinned("staying", 12)))
	r.deliver(r.scan())
	lost := pinned("lost", 12)
	r.Reserve(lost, admission.NewPod(lost))
	r.Unreserve(lost.UID, r.now)
	r.Expect(r.fits(12)).To(BeFalse())
	r.pass(ledger.DefaultLag)
	r.Expect(r.fits(12)).To(BeTrue())
}

func TestPodThatLeavesUnreportedStillSteersThoseAfterIt(t *testing.T) {
	r := newRig(t, false, nil)
	brief := r.run(r.bind(pinned("brief", 10)))
	r.run(r.bind(pinned("steered", 6)))
	r.kubelet.Remove(brief.UID)
	r.RemovePod(brief.UID, r.now)
	r.pass(time.Hour)
	// In truth 14 and 8 are free. Were the first pod forgotten, it would seem to be 8 and 14.
	tied := pinned("tied", 14)
	tied.Spec.Containers = []corev1.Container{kubelet.PinnedContainer("a", 6, kubelet.GiB), kubelet.PinnedContainer("b", 12, kubelet.GiB)}
	r.Expect(r.Node(ledger.WhatIf{}).Predict(admission.NewPod(tied)).Verdict).NotTo(Equal(admission.Admitted))
	r.Expect(r.kubelet.Admit(tied).Admitted).To(BeFalse())
}

func TestKubeletThatListsTooFewPodsFreesNothing(t *testing.T) {
	r := newRig(t, false, nil)
	r.run(r.bind(pinned("first", 12)))
	r.run(r.bind(pinned("second", 12)))
	r.deliver(r.scan())
	r.configure = func(in *scan.Input) { in.Listed = nil }
	r.deliver(r.scan())
	r.Expect(r.fits(12)).To(BeFalse())
}

func TestHiddenCPUsAreKnownAfterWatchingAndBoundedOtherwise(t *testing.T) {
	r := newRig(t, false, nil)
	pod := pinned("pod", 1)
	pod.Spec.InitContainers = []corev1.Container{kubelet.PinnedContainer("init", 6, kubelet.GiB)}
	pod.Spec.Containers[0].Resources.Limits[corev1.ResourceCPU] = resource.MustParse("500m")
	pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("500m")
	r.run(r.bind(pod))
	r.deliver(r.scan())
	r.Expect(r.freeCPUs()).To(Equal(exactly(8, 14)))

	r.Ledger = ledger.Snapshot(r.scan(), nil, []*corev1.Pod{pod}, r.now)
	r.Expect(r.freeCPUs()).To(Equal([]admission.Range{{Min: 8, Max: 14}, {Min: 8, Max: 14}}))
}

func TestInvalidReportIsNamed(t *testing.T) {
	r := newRig(t, false, nil)
	nrt := r.scan()
	nrt.Zones = nil
	r.deliver(nrt)
	_, err := r.Report()
	r.Expect(err).To(MatchError("reading NodeResourceTopology node: it lists no NUMA zone"))
	r.Expect(r.Node(ledger.WhatIf{})).To(BeNil())
}
