package testenv

import (
	"fmt"
	"strings"
	"testing"

	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Events returns a line with the type, reason and note of each event in a namespace. Empty means all.
func (c *Cluster) Events(t testing.TB, namespace string) string {
	t.Helper()
	var list eventsv1.EventList
	if err := c.Client.List(t.Context(), &list, client.InNamespace(namespace)); err != nil {
		t.Fatalf("listing events: %v", err)
	}
	var text strings.Builder
	for _, event := range list.Items {
		fmt.Fprintln(&text, event.Type, event.Reason, event.Note)
	}
	return text.String()
}
