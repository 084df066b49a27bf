package explain

import (
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// Report is what the command prints.
type Report struct {
	Pods   []Pod       `json:"pods"`
	Unread plugin.Gaps `json:"unread,omitempty"`
}

// Verdict is the answer for a pod, on one node or in the whole cluster.
type Verdict string

const (
	// Fits means that every check passes.
	Fits Verdict = "Fits"
	// MayFit means the same, but something could not be read, or the pod has rules that are not checked.
	MayFit Verdict = "MayFit"
	// DoesNotFit means that the NUMA scheduler would not bind the pod.
	DoesNotFit Verdict = "DoesNotFit"
	// Bound is for a pod that has a node already.
	Bound Verdict = "Bound"
)

const podKind = "Pod"

// Pod is the answer for a pod, or for one more pod of a workload.
type Pod struct {
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	// Binding is set for a Bound pod, and Nodes for any other.
	Binding *Binding `json:"binding,omitempty"`
	Nodes   []Node   `json:"nodes,omitempty"`
	// Unchecked names the pod's own rules that could still keep it off a node.
	Unchecked []string `json:"unchecked,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// Node is one node's answer.
type Node struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Data is empty if topologies could not be read.
	Data   ledger.Trust `json:"data,omitempty"`
	Reason string       `json:"reason,omitempty"`
	// Containers are those that the kubelet would pin.
	Containers []Container `json:"containers,omitempty"`
	// Exact is set if the kubelet has no choice of zones. Otherwise it may use only some of those named.
	Exact bool `json:"exact,omitempty"`
}

// Container says where a container's resources come from.
type Container struct {
	// Name is empty for what is pinned to the pod as a whole.
	Name  string   `json:"name,omitempty"`
	Zones []string `json:"zones,omitempty"`
	// CPUs is known only once the pod runs.
	CPUs string `json:"cpus,omitempty"`
}

// Binding is where a pod is.
type Binding struct {
	Node  string          `json:"node"`
	Phase corev1.PodPhase `json:"phase"`
	// Reason and Message are those of the pod's status, such as the kubelet's refusal.
	Reason     string      `json:"reason,omitempty"`
	Message    string      `json:"message,omitempty"`
	Containers []Container `json:"containers,omitempty"`
}

func (p *Pod) title() string { return p.Kind + " " + p.Namespace + "/" + p.Name }

func (r *Report) print(command *cobra.Command, format *plugin.Format) error {
	if err := format.Print(command, r); err != nil {
		return err
	}
	var homeless []string
	for _, pod := range r.Pods {
		if pod.Binding != nil && pod.Binding.Phase == corev1.PodFailed {
			return cli.ExitError{Code: cli.ExitNo, Message: pod.title() + " has failed"}
		}
		if pod.Verdict == DoesNotFit {
			homeless = append(homeless, pod.title())
		}
	}
	switch {
	case len(homeless) > 0:
		return cli.ExitError{Code: cli.ExitNo, Message: "no node fits " + numa.Some(homeless)}
	case len(r.Unread) == 0 && slices.ContainsFunc(r.Pods, func(p Pod) bool { return p.Verdict == MayFit }):
		return cli.ExitError{Code: cli.ExitIncomplete, Message: "some scheduling rules were not checked"}
	default:
		return r.Unread.Err()
	}
}
