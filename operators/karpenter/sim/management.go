package sim

import "github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"

// Where manifests/karpenter installs the operator.
const (
	OperatorNamespace = "nodeworks-karpenter"
	OperatorName      = "karpenter-operator"
	OperatorCommand   = "/usr/bin/" + OperatorName
)

// Kinds registers every kind that the operator reads or writes.
var Kinds = hosted.Kinds
