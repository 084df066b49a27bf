package admission_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

const gpu corev1.ResourceName = "example.com/gpu"

var scopes = []topology.Scope{topology.ScopeContainer, topology.ScopePod}

// A rig is a real kubelet's managers, against which each expectation of the model is checked too.
type rig struct {
	*WithT
	kubelet *kubelet.Kubelet
}

// newRig starts from two zones with 14 CPUs and 31 GiB free, under single-numa-node.
func newRig(t *testing.T, edit func(*kubelet.Config)) rig {
	t.Helper()
	g := NewWithT(t)
	config := kubelet.TwoZones("node")
	config.IgnoreNodeTotals = true
	if edit != nil {
		edit(&config)
	}
	k, err := kubelet.New(config)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(k.Close)
	return rig{g, k}
}

// leaveFree takes CPUs until the two zones have these left.
func (r rig) leaveFree(first, second int64) {
	rooms := map[int]int64{}
	for _, room := range r.model().Rooms() {
		if room.Resource == corev1.ResourceCPU {
			rooms[room.Zone] = room.Free.Min
		}
	}
	plug := kubelet.PinnedPod("plug", first, kubelet.GiB)
	for i, filler := range []*corev1.Pod{kubelet.PinnedPod("first", rooms[0]-first, kubelet.GiB), plug, kubelet.PinnedPod("second", rooms[1]-second, kubelet.GiB)} {
		r.Expect(r.kubelet.Admit(filler).Admitted).To(BeTrue(), "filler %d", i)
	}
	r.kubelet.Remove(plug.UID)
}

// model has no pod objects, so it takes the kubelet's pods for static ones.
func (r rig) model() *admission.Node {
	report, err := topology.Decode(r.kubelet.Topology())
	r.Expect(err).NotTo(HaveOccurred())
	for i := range report.Pods {
		report.Pods[i].UID = ""
	}
	node := &corev1.Node{}
	node.Status.Capacity, node.Status.Allocatable = r.kubelet.Totals()
	node.Status.NodeInfo.KubeletVersion = kubelet.Version
	return ledger.Snapshot(report.Encode(), node, nil, time.Now()).Node(ledger.WhatIf{})
}

// try returns the model's answer, then shows the pod to the kubelet and removes it again.
func (r rig) try(pod *corev1.Pod) (admission.Prediction, kubelet.Result) {
	prediction := r.model().Predict(admission.NewPod(pod))
	defer r.kubelet.Remove(pod.UID)
	return prediction, r.kubelet.Admit(pod)
}

func (r rig) expectAdmitted(pod *corev1.Pod) []admission.Placement {
	prediction, result := r.try(pod)
	r.ExpectWithOffset(1, result.Admitted).To(BeTrue(), "the kubelet: %s", result.Message)
	r.ExpectWithOffset(1, prediction.Verdict).To(Equal(admission.Admitted), "the model: %v", prediction.Refusal)
	return prediction.Placements
}

func (r rig) expectRefused(pod *corev1.Pod) string {
	prediction, result := r.try(pod)
	r.ExpectWithOffset(1, result.Admitted).To(BeFalse(), "the kubelet admits it")
	r.ExpectWithOffset(1, prediction.Verdict).To(Equal(admission.Refused))
	return prediction.Refusal.String()
}

// podOf makes a Guaranteed pod. Those of its containers that are named "init" or "sidecar" become such.
func podOf(containers ...corev1.Container) *corev1.Pod {
	pod := kubelet.PinnedPod("pod", 1, 1)
	pod.Spec.Containers = nil
	for _, c := range containers {
		switch c.Name {
		case "sidecar":
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			fallthrough
		case "init":
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
		default:
			pod.Spec.Containers = append(pod.Spec.Containers, c)
		}
	}
	return pod
}

func container(name, cpu, memory string) corev1.Container {
	limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	return corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Limits: limits, Requests: limits}}
}

func with(c corev1.Container, name corev1.ResourceName, amount string) corev1.Container {
	c.Resources.Limits[name] = resource.MustParse(amount)
	return c
}

func gpus(zones ...int) []kubelet.Device {
	devices := make([]kubelet.Device, len(zones))
	for i, zone := range zones {
		devices[i] = kubelet.Device{Resource: gpu, ID: fmt.Sprint(i), Zones: topology.NewZoneSet(zone)}
	}
	return devices
}
