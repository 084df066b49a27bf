package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Pod is what a pod asks of the kubelet's resource managers.
type Pod struct {
	// containers are in the order of admission.
	containers []container
	// whole is what the pod scope aligns.
	whole      container
	guaranteed bool
	// podLevel marks a Guaranteed pod with spec.resources. Its containers ask for no pinning.
	podLevel bool
	shape    Shape
}

// Shape is equal for pods that every node treats alike.
type Shape = unique.Handle[string]

type containerKind string

const (
	wholePod      containerKind = "pod"
	initContainer containerKind = "init container"
	sidecar       containerKind = "sidecar container"
	appContainer  containerKind = "container"
)

type container struct {
	name string
	kind containerKind
	// asks are sorted by name. A zero ask for hugepages or a device still steers the choice of zones.
	asks []ask
	// splitsByte is set if the container asks for a fraction of a byte, as with 1.1Gi.
	splitsByte bool
}

type ask struct {
	resource corev1.ResourceName
	amount   int64
}

// maxAsk keeps the sum of a pod's asks from overflowing. No machine has as much of anything.
const maxAsk = 1 << 50

// NewPod reads a pod, either as the API server stores it or as it is written in a manifest.
func NewPod(pod *corev1.Pod) *Pod {
	p := &Pod{guaranteed: isGuaranteed(pod)}
	p.podLevel = p.guaranteed && resourcehelper.IsPodLevelResourcesSet(pod)
	for i := range pod.Spec.InitContainers {
		spec, kind := &pod.Spec.InitContainers[i], initContainer
		if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			kind = sidecar
		}
		p.addContainer(spec, kind)
	}
	for i := range pod.Spec.Containers {
		p.addContainer(&pod.Spec.Containers[i], appContainer)
	}
	p.whole = peak(p.containers)

	var shape strings.Builder
	fmt.Fprint(&shape, p.guaranteed, p.podLevel)
	for _, c := range p.containers {
		fmt.Fprint(&shape, ";", c)
	}
	p.shape = unique.Make(shape.String())
	return p
}

// Shape identifies what the pod asks for.
func (p *Pod) Shape() Shape { return p.shape }

// Guaranteed reports whether that is the pod's QoS class.
func (p *Pod) Guaranteed() bool { return p.guaranteed }

// Exclusive reports whether any kubelet could give the pod something of its own.
func (p *Pod) Exclusive() bool {
	return p.podLevel || slices.ContainsFunc(p.containers, func(c container) bool { return len(c.asks) > 0 })
}

func (p *Pod) addContainer(spec *corev1.Container, kind containerKind) {
	c := container{name: spec.Name, kind: kind}
	pinned := p.guaranteed && !p.podLevel
	// For all that can be exclusive, the request equals the limit, or defaults to it.
	for name, limit := range spec.Resources.Limits {
		amount, whole := int64(maxAsk), true
		if limit.CmpInt64(maxAsk) < 0 {
			amount = limit.Value()
			whole = limit.CmpInt64(amount) == 0
		}
		switch {
		case name == corev1.ResourceCPU && pinned && whole, isExtended(name):
			c.asks = append(c.asks, ask{name, amount})
		case topology.IsMemory(name) && pinned:
			c.asks = append(c.asks, ask{name, amount})
			c.splitsByte = c.splitsByte || !whole
		}
	}
	slices.SortFunc(c.asks, func(a, b ask) int { return cmp.Compare(a.resource, b.resource) })
	p.containers = append(p.containers, c)
}

func isExtended(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }

// peak returns the most that the containers need at any one time.
func peak(containers []container) container {
	running, most := map[corev1.ResourceName]int64{}, map[corev1.ResourceName]int64{}
	askedByApp := map[corev1.ResourceName]bool{}
	for _, c := range containers {
		for _, a := range c.asks {
			most[a.resource] = max(most[a.resource], running[a.resource]+a.amount)
			if c.kind != initContainer {
				running[a.resource] += a.amount
			}
			askedByApp[a.resource] = askedByApp[a.resource] || c.kind == appContainer
		}
	}
	whole := container{kind: wholePod}
	for _, name := range slices.Sorted(maps.Keys(most)) {
		// The memory manager overlooks page sizes that no app container asks for.
		if askedByApp[name] || !topology.IsMemory(name) {
			whole.asks = append(whole.asks, ask{name, most[name]})
		}
	}
	return whole
}

func isGuaranteed(pod *corev1.Pod) bool {
	switch {
	case pod.Status.QOSClass != "":
		return pod.Status.QOSClass == corev1.PodQOSGuaranteed
	case resourcehelper.IsPodLevelResourcesSet(pod):
		return requestsEqualLimits(pod.Spec.Resources)
	}
	return !slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
		return !requestsEqualLimits(&c.Resources)
	})
}

func requestsEqualLimits(resources *corev1.ResourceRequirements) bool {
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		limit := resources.Limits.Name(name, resource.DecimalSI)
		if request, set := resources.Requests[name]; limit.Sign() <= 0 || set && !request.Equal(*limit) {
			return false
		}
	}
	return true
}

func (c *container) String() string {
	if c.kind == wholePod {
		return string(c.kind)
	}
	return fmt.Sprintf("%s %q", c.kind, c.name)
}
