package condition

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

// Headline is the condition of a kind of object whose changes become events.
type Headline struct {
	Type string
	// Unremarkable are the reasons that need nothing from a user. All others give a warning.
	Unremarkable []string
}

// Announce records an event if the condition has a new reason.
func (h Headline) Announce(recorder events.EventRecorder, object runtime.Object, before, after []metav1.Condition) {
	was, is := meta.FindStatusCondition(before, h.Type), meta.FindStatusCondition(after, h.Type)
	if is == nil || was != nil && was.Reason == is.Reason {
		return
	}
	severity := corev1.EventTypeWarning
	if slices.Contains(h.Unremarkable, is.Reason) {
		severity = corev1.EventTypeNormal
	}
	recorder.Eventf(object, nil, severity, is.Reason, "Report", "%s", brief.Note(is.Message))
}
