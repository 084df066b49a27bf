package status

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// Report is what status found.
type Report struct {
	Verdict   Verdict    `json:"verdict"`
	Operators []Operator `json:"operators"`
	// Guest is there with --hosted-cluster.
	Guest *Guest `json:"guest,omitempty"`
	// Unhealthy decides the verdict. Notices are worth knowing, but often intended.
	Unhealthy []Finding `json:"unhealthy"`
	Notices   []Finding `json:"notices"`
	// Unread may hide something unhealthy. AbsentAPIs cannot: no installed operator needs them.
	Unread     []plugin.Gap `json:"unread"`
	AbsentAPIs []string     `json:"absentAPIs"`
}

// Verdict sums up a report, as the exit code does.
type Verdict string

// The verdicts.
const (
	Healthy    Verdict = "Healthy"
	Unhealthy  Verdict = "Unhealthy"
	Incomplete Verdict = "Incomplete"
)

// Operator is one of the four.
type Operator struct {
	Name installed.Operator `json:"name"`
	// Installed is null if that could not be read.
	Installed     *bool                    `json:"installed"`
	Installations []installed.Installation `json:"installations,omitempty"`
	installed.Lead
	// HostedClusters is there for the two operators that are handed each cluster on its own.
	HostedClusters []HostedLead `json:"hostedClusters,omitempty"`
}

// HostedLead is who leads in a hosted cluster, which is named as NAMESPACE/NAME.
type HostedLead struct {
	Name string `json:"name"`
	installed.Lead
}

// Finding is something to know about one object.
type Finding struct {
	Object
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Fix is empty if the message says what to do, or nothing is needed.
	Fix string `json:"fix,omitempty"`
}

// Object is what a finding is about.
type Object struct {
	// HostedCluster is set for an object inside one.
	HostedCluster string `json:"hostedCluster,omitempty"`
	Kind          string `json:"kind"`
	Namespace     string `json:"namespace,omitempty"`
	Name          string `json:"name"`
}

func objectOf(kind string, object metav1.Object) Object {
	return Object{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (o Object) String() string {
	switch {
	case o.HostedCluster != "":
		return fmt.Sprintf("%s %s in %s", o.Kind, o.Name, o.HostedCluster)
	case o.Namespace != "":
		return fmt.Sprintf("%s %s/%s", o.Kind, o.Namespace, o.Name)
	}
	return o.Kind + " " + o.Name
}

// Guest is what a hosted cluster holds.
type Guest struct {
	Name string `json:"name"`
	// Karpenter is who leads there. It is absent, and the cluster is not read, unless Karpenter is enabled.
	Karpenter   *installed.Lead `json:"karpenter,omitempty"`
	Classes     []Class         `json:"classes,omitempty"`
	NodeClaims  []NodeClaim     `json:"nodeClaims,omitempty"`
	PendingCSRs []PendingCSR    `json:"pendingCSRs,omitempty"`
}

// Class is an OpenshiftEC2NodeClass. A status is empty if the class lacks that condition.
type Class struct {
	Name            string                 `json:"name"`
	Version         string                 `json:"version,omitempty"`
	Ready           metav1.ConditionStatus `json:"ready,omitempty"`
	ConfigPublished metav1.ConditionStatus `json:"configPublished,omitempty"`
	SafeToHandBack  metav1.ConditionStatus `json:"safeToHandBack,omitempty"`
}

// NodeClaim is one of Karpenter's.
type NodeClaim struct {
	Name         string `json:"name"`
	Class        string `json:"class"`
	InstanceType string `json:"instanceType,omitempty"`
	Node         string `json:"node,omitempty"`
	// State is Ready, Terminating, or the first stage not reached, such as NotRegistered.
	State   string      `json:"state"`
	Created metav1.Time `json:"created"`
}

// PendingCSR is a CertificateSigningRequest that is neither approved nor denied. Its finding says more.
type PendingCSR struct {
	Name    string      `json:"name"`
	Signer  string      `json:"signer"`
	Node    string      `json:"node,omitempty"`
	Reason  string      `json:"reason"`
	Created metav1.Time `json:"created"`
}

// newReport has empty lists, which scripts can loop over where they could not over null.
func newReport() *Report {
	return &Report{Unhealthy: []Finding{}, Notices: []Finding{}, Unread: []plugin.Gap{}, AbsentAPIs: []string{}}
}

func (r *Report) fault(finding Finding)  { r.Unhealthy = append(r.Unhealthy, finding) }
func (r *Report) notice(finding Finding) { r.Notices = append(r.Notices, finding) }

// conclude sets the verdict, and returns the error that gives its exit code.
func (r *Report) conclude() error {
	switch {
	case len(r.Unhealthy) > 0:
		r.Verdict = Unhealthy
		return cli.ExitError{Code: cli.ExitNo, Message: "not everything is healthy"}
	case len(r.Unread) > 0:
		r.Verdict = Incomplete
		return cli.ExitError{Code: cli.ExitIncomplete, Message: "nothing unhealthy was found, but not everything could be read"}
	}
	r.Verdict = Healthy
	return nil
}
