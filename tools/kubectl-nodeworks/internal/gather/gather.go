// Package gather reads many lists at once, and keeps what could not be read apart from what could.
package gather

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reads are lists under way. One goroutine starts them and then calls Wait.
type Reads struct {
	reader   client.Reader
	running  sync.WaitGroup
	outcomes []*Outcome
}

// From returns Reads of one cluster.
func From(reader client.Reader) *Reads { return &Reads{reader: reader} }

// Outcome is how a read ended. Like the list, it is filled in once Wait has returned.
type Outcome struct {
	// What names the objects, for people.
	What string
	Err  error
}

// Absent reports whether the cluster has no such API, and so no such object.
func (o *Outcome) Absent() bool { return meta.IsNoMatchError(o.Err) || apierrors.IsNotFound(o.Err) }

// Failed reports whether there may be objects that were not read.
func (o *Outcome) Failed() bool { return o.Err != nil && !o.Absent() }

// List starts to fill a list.
func (r *Reads) List(ctx context.Context, what string, list client.ObjectList, options ...client.ListOption) *Outcome {
	return r.Start(what, func() error { return r.reader.List(ctx, list, options...) })
}

// Start starts a read of any other kind.
func (r *Reads) Start(what string, read func() error) *Outcome {
	outcome := &Outcome{What: what}
	r.outcomes = append(r.outcomes, outcome)
	r.running.Go(func() { outcome.Err = read() })
	return outcome
}

// Wait returns every outcome, in the order in which the reads were started.
func (r *Reads) Wait() []*Outcome {
	r.running.Wait()
	return r.outcomes
}

// Named selects the objects of one name.
func Named(name string) client.ListOption {
	return client.MatchingFields{metav1.ObjectNameField: name}
}
