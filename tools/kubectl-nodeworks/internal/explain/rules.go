package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
)

// rules are the checks that any kube-scheduler makes before zones matter.
type rules struct {
	spec     *corev1.PodSpec
	affinity nodeaffinity.RequiredNodeAffinity
	requests corev1.ResourceList
}

func newRules(pod *corev1.Pod) rules {
	return rules{
		spec:     &pod.Spec,
		affinity: nodeaffinity.GetRequiredNodeAffinity(pod),
		requests: resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}),
	}
}

// objection returns the first reason to keep the pod off a node, or "". The pod's own choice of nodes comes first.
func (r rules) objection(n *numa.Node) string {
	if r.spec.NodeName != "" && r.spec.NodeName != n.Name {
		return "spec.nodeName names another node"
	}
	if matches, err := r.affinity.Match(n.Object); err != nil {
		return "the pod's node affinity is invalid: " + err.Error()
	} else if !matches {
		return "does not match the pod's node selector or affinity"
	}
	if n.Object.Spec.Unschedulable && r.repelledBy(&corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return "cordoned"
	}
	for _, taint := range n.Object.Spec.Taints {
		if r.repelledBy(&taint) {
			return "the pod does not tolerate the taint " + taint.ToString()
		}
	}
	return r.shortage(n.Unrequested())
}

func (r rules) repelledBy(taint *corev1.Taint) bool {
	// A pod that names its node passes no scheduler, and the kubelet heeds only NoExecute.
	binding := taint.Effect == corev1.TaintEffectNoExecute || taint.Effect == corev1.TaintEffectNoSchedule && r.spec.NodeName == ""
	// An API server stores the operators Lt and Gt only where they are turned on.
	const withComparisons = true
	return binding && !schedulinghelper.TolerationsTolerateTaint(logr.Discard(), r.spec.Tolerations, taint, withComparisons)
}

func (r rules) shortage(left corev1.ResourceList) string {
	if left.Pods().IsZero() {
		return "has as many pods as it allows"
	}
	var short []string
	for _, name := range slices.Sorted(maps.Keys(r.requests)) {
		if request, rest := r.requests[name], left[name]; request.Cmp(rest) > 0 {
			short = append(short, fmt.Sprintf("%s %s [free: %s]", &request, name, &rest))
		}
	}
	if short == nil {
		return ""
	}
	return "the whole node lacks " + strings.Join(short, " and ")
}

// uncheckedRules names the pod's rules that a scheduler enforces and rules does not.
func uncheckedRules(pod *corev1.Pod) []string {
	spec := &pod.Spec
	var unchecked []string
	note := func(rule string, used bool) {
		if used {
			unchecked = append(unchecked, rule)
		}
	}
	if a := spec.Affinity; a != nil {
		note("pod affinity", a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0)
		note("pod anti-affinity", a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0)
	}
	note("topology spread", slices.ContainsFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable != corev1.ScheduleAnyway
	}))
	note("host ports", slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 || spec.HostNetwork })
	}))
	note("volume claims", slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil || v.Ephemeral != nil
	}))
	note("resource claims", len(spec.ResourceClaims) > 0)
	// The API server adds a class's overhead and node selector to the pods that it stores.
	note("runtime class", spec.RuntimeClassName != nil && pod.UID == "")
	return unchecked
}
