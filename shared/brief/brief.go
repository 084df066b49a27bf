// Package brief keeps messages short enough for a condition, an event and a reader.
package brief

import (
	"fmt"
	"strings"
)

// Ellipsis marks where text was left out.
const Ellipsis = "..."

// MaxNote is the API's limit for an event's note, in bytes.
const MaxNote = 1024

// Text returns valid UTF-8 of at most limit bytes.
func Text(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit-len(Ellipsis)] + Ellipsis
	}
	return strings.ToValidUTF8(text, "")
}

// Note makes text fit an event.
func Note(text string) string { return Text(text, MaxNote) }

// List gives the first few names, and counts the rest.
func List(names []string, shown int) string {
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
