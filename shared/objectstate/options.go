package objectstate

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Path names a field by the map keys that lead to it, such as Path{"data", "token"}.
// It cannot reach into a list.
type Path []string

// Option changes how one call of Apply, Delete or Prune works.
type Option func(*options)

type options struct {
	diffOnly         bool
	claimUnowned     bool
	createOnly       []Path
	sensitive        []Path
	previousManagers []string
	takeFrom         []schema.GroupKind
	eventsOn         client.Object
}

func (a *Applier) newOptions(opts []Option) options {
	all := options{diffOnly: a.config.Preview != nil}
	for _, opt := range opts {
		opt(&all)
	}
	return all
}

// DiffOnly reports what the call would do, and changes, logs and remembers nothing.
// Apply asks the server in a dry run, which needs the same permissions as the write.
func DiffOnly() Option {
	return func(o *options) { o.diffOnly = true }
}

// CreateOnly names fields that are written only while the object lacks them,
// such as a token that another program rotates.
func CreateOnly(paths ...Path) Option {
	return func(o *options) { o.createOnly = append(o.createOnly, paths...) }
}

// Sensitive masks the values at and below these paths in the diff. A Secret's always are.
func Sensitive(paths ...Path) Option {
	return func(o *options) { o.sensitive = append(o.sensitive, paths...) }
}

// Adopt treats what these field managers wrote as written by us, so their fields go unless we render them too.
func Adopt(previousManagers ...string) Option {
	return func(o *options) { o.previousManagers = append(o.previousManagers, previousManagers...) }
}

// TakeFrom lets an object that we or an adopted manager wrote leave a controller of one of these kinds.
func TakeFrom(controllerKinds ...schema.GroupKind) Option {
	return func(o *options) { o.takeFrom = append(o.takeFrom, controllerKinds...) }
}

// ClaimUnowned accepts an object that has no controller even if neither we nor an adopted manager wrote it.
func ClaimUnowned() Option {
	return func(o *options) { o.claimUnowned = true }
}

// EventsOn records each change as an event on the object, usually the custom resource being reconciled.
func EventsOn(object client.Object) Option {
	return func(o *options) { o.eventsOn = object }
}
