package scheduler

// The names of the operator's objects. Each mode has its own, so that one mode's pods can serve until the other's do.
const (
	// OperatorName names the operator's Lease and field manager.
	OperatorName = "kube-scheduler-operator"
	// SecondaryName names the objects of mode Secondary, and its profile if the spec lists none.
	SecondaryName = "nodeworks-scheduler"
	// TakeoverName names the objects of mode Takeover.
	TakeoverName = "nodeworks-default-scheduler"
)
