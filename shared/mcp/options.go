package mcp

import (
	"time"
)

const (
	defaultTimeoutPerNode = 30 * time.Minute
	defaultStartTimeout   = 2 * time.Minute
)

// NoticeTime is how long a pool can look updated after a change: the machine config operator puts off
// rendering by 5 s, and then the pool's status by as much.
const NoticeTime = 12 * time.Second

// Progress is what a wait is waiting for.
type Progress struct {
	// Message is one line for a person.
	Message string
	// Pools holds the pools concerned, if the step is about any.
	Pools []PoolState
}

// Option changes how a function waits. The context can always end it sooner.
type Option func(*options)

type options struct {
	timeout, timeoutPerNode, startTimeout time.Duration
	progress                              func(Progress)
	// sources says, by MachineConfig, whether the pool must have it or be rid of it.
	sources        map[string]bool
	awaitRendering bool
	// notBefore is the earliest time at which pools count as updated, or as stalled.
	notBefore time.Time
}

func newOptions(opts []Option) options {
	all := options{timeoutPerNode: defaultTimeoutPerNode, startTimeout: defaultStartTimeout, progress: func(Progress) {}, sources: map[string]bool{}}
	for _, opt := range opts {
		opt(&all)
	}
	return all
}

// rolloutTimeout is never zero: a new pool counts no nodes yet.
func (o options) rolloutTimeout(nodes int32) time.Duration {
	if o.timeout > 0 {
		return o.timeout
	}
	return o.timeoutPerNode * time.Duration(max(nodes, 1))
}

// WithTimeout limits the wait for a rollout, whatever the size of the pool. Zero keeps the default.
func WithTimeout(timeout time.Duration) Option {
	return func(o *options) { o.timeout = timeout }
}

// WithTimeoutPerNode replaces the 30 minutes that a rollout gets for each node of its pool.
func WithTimeoutPerNode(timeout time.Duration) Option {
	return func(o *options) { o.timeoutPerNode = timeout }
}

// WithStartTimeout replaces the 2 minutes that the machine config operator gets for each step
// that reboots nothing, such as rendering a config or beginning a rollout.
func WithStartTimeout(timeout time.Duration) Option {
	return func(o *options) { o.startTimeout = timeout }
}

// WithProgress calls report, on the waiting goroutine, whenever what is awaited has changed.
func WithProgress(report func(Progress)) Option {
	return func(o *options) { o.progress = report }
}

// WithSource also waits until the pool's nodes run a config that includes the MachineConfig.
func WithSource(machineConfig string) Option {
	return func(o *options) { o.sources[machineConfig] = true }
}

// WithoutSource also waits until the pool's nodes run a config without the MachineConfig.
func WithoutSource(machineConfig string) Option {
	return func(o *options) { o.sources[machineConfig] = false }
}

// AwaitRendering also waits until each pool has rendered exactly the MachineConfigs that it now selects,
// which covers the seconds after one was created or deleted. It needs to list and watch MachineConfigs.
func AwaitRendering() Option {
	return func(o *options) { o.awaitRendering = true }
}

// AwaitNotice does not count pools as updated, degraded or paused until that long after the call. With NoticeTime, it
// covers any change made before the call: an edited MachineConfig, a KubeletConfig, a node's new role, a repair.
func AwaitNotice(period time.Duration) Option {
	return func(o *options) { o.notBefore = time.Now().Add(period) }
}
