package controller

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	firstRetryDelay = 250 * time.Millisecond
	maxRetryDelay   = 2 * time.Minute
)

// memory is what one pass over a set leaves for the next. A restart loses it, which is safe: by the time
// another process holds the Lease, the API server has finished or dropped this one's requests.
// Only the set's own pass touches it, and a set has one pass at a time.
type memory struct {
	uid types.UID
	// newest is the set as last read from or written to the API server, until the cache catches up.
	newest machineSet
	// failure is the last failure to adopt or scale, until the set's spec changes or a retry succeeds.
	failure *failure

	// unconfirmedNames were sent in creates that did not report success, and may yet be stored.
	unconfirmedNames []string
	// unconfirmedVictims were sent in deletes that may yet take effect.
	unconfirmedVictims sets.Set[types.UID]
	// admissionSuspect is set once admission has made a new Machine into a non-member.
	admissionSuspect bool

	// warnedEmptyMarks and reportedPlan keep events and the log to changes.
	warnedEmptyMarks sets.Set[types.UID]
	reportedPlan     string
}

// newer returns the cached set, or the remembered one while the cache is behind it.
func (m *memory) newer(cached machineSet) machineSet {
	if m.newest.MachineSet != nil {
		if order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, m.newest.ResourceVersion); err == nil && order < 0 {
			return m.newest
		}
	}
	m.newest = machineSet{}
	return cached
}

// failure is a scaleError and when to try again. The work queue's own back-off would not do,
// because any event for the set cuts it short.
type failure struct {
	*scaleError
	generation int64
	delay      time.Duration
	retryAt    time.Time
}

func (m *memory) recordFailure(err *scaleError, generation int64, now time.Time) {
	delay := firstRetryDelay
	if m.failure != nil {
		delay = min(2*m.failure.delay, maxRetryDelay)
	}
	m.failure = &failure{scaleError: err, generation: generation, delay: delay, retryAt: now.Add(delay)}
}

// backingOff reports whether it is too early to try again.
func (m *memory) backingOff(now time.Time) bool {
	return m.failure != nil && (m.failure.final || now.Before(m.failure.retryAt))
}

// settle forgets what only mattered while there was work to do.
func (m *memory) settle() {
	m.failure, m.unconfirmedNames, m.unconfirmedVictims = nil, nil, nil
}

type memories struct {
	mu    sync.Mutex
	bySet map[types.NamespacedName]*memory
}

// of returns the set's memory, which starts afresh when another set takes the name.
func (m *memories) of(set machineSet) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bySet == nil {
		m.bySet = map[types.NamespacedName]*memory{}
	}
	if known := m.bySet[set.key()]; known == nil || known.uid != set.UID {
		m.bySet[set.key()] = &memory{uid: set.UID}
	}
	return m.bySet[set.key()]
}

func (m *memories) forget(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.bySet, key)
}
