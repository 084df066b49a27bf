package objectstate

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

// Masked stands in a Change for a value that must not be shown.
const Masked = "***"

// secretPaths includes annotations because kubectl and OpenShift copy a Secret's values into them.
var secretPaths = []Path{{"data"}, {"metadata", "annotations"}}

// urlPassword matches up to the host of a URL with a password, such as a proxy's in a pod's environment.
var urlPassword = regexp.MustCompile(`(://[^/:\s"]*:)[^/\s"]*@`)

// Change is one field that differs.
type Change struct {
	// Path is written like spec.template.spec.containers[name=app].image.
	Path string
	// Old and New are JSON, or Masked. Old is empty for an added field, and New for a removed one.
	Old, New string
}

// Changes is a diff, in a stable order.
type Changes []Change

// String shortens long values to the part where they begin to differ.
func (c Change) String() string {
	before, after := excerpts(c.Old, c.New)
	switch {
	case c.Old == "":
		return fmt.Sprintf("%s: added %s", c.Path, after)
	case c.New == "":
		return fmt.Sprintf("%s: removed %s", c.Path, before)
	default:
		return fmt.Sprintf("%s: %s -> %s", c.Path, before, after)
	}
}

func (c Changes) String() string {
	lines := make([]string, len(c))
	for i, change := range c {
		lines[i] = change.String()
	}
	return strings.Join(lines, "; ")
}

func excerpts(before, after string) (string, string) {
	const width, lead = 120, 30
	if len(before) <= width && len(after) <= width {
		return before, after
	}
	common := 0
	for common < len(before) && common < len(after) && before[common] == after[common] {
		common++
	}
	if common > lead {
		before, after = brief.Ellipsis+before[common-lead:], brief.Ellipsis+after[common-lead:]
	}
	return brief.Text(before, width), brief.Text(after, width)
}

func diff(before, after *unstructured.Unstructured, sensitive []Path) Changes {
	if before.GroupVersionKind().GroupKind() == secretKind {
		sensitive = slices.Concat(sensitive, secretPaths)
	}
	return compare(position{sensitive: sensitive}, content(before.Object), content(after.Object))
}

// position is a place in an object.
type position struct {
	path   string
	masked bool
	// sensitive holds the rest of each sensitive path that leads through here.
	sensitive []Path
}

func (p position) field(key string) position {
	next := position{path: strings.TrimPrefix(p.path+"."+key, "."), masked: p.masked}
	if strings.ContainsAny(key, `.[]" `) {
		next.path = fmt.Sprintf("%s[%q]", p.path, key)
	}
	for _, path := range p.sensitive {
		if len(path) > 0 && path[0] == key {
			next.masked = next.masked || len(path) == 1
			next.sensitive = append(next.sensitive, path[1:])
		}
	}
	return next
}

// hidden also holds above a sensitive field, where printing a whole value would print that field.
func (p position) hidden() bool {
	return p.masked || len(p.sensitive) > 0
}

func (p position) show(value any) string {
	if value == nil {
		return ""
	}
	if p.hidden() {
		return Masked
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return urlPassword.ReplaceAllString(strings.TrimSuffix(text.String(), "\n"), "${1}"+Masked+"@")
}

// compare returns the changes at and below a position. A nil value is an absent one.
func compare(at position, before, after any) Changes {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	var changes Changes
	if oldFields, newFields, ok := both[map[string]any](before, after); ok {
		for _, key := range keysOf(oldFields, newFields) {
			changes = append(changes, compare(at.field(key), oldFields[key], newFields[key])...)
		}
	} else if oldItems, newItems, ok := both[[]any](before, after); ok && !at.hidden() {
		changes = compareNamed(at, oldItems, newItems)
	}
	if len(changes) == 0 {
		return Changes{{Path: at.path, Old: at.show(before), New: at.show(after)}}
	}
	return changes
}

// compareNamed pairs the items of lists such as containers and env by name. It returns nil for other lists.
func compareNamed(at position, before, after []any) Changes {
	oldItems, newItems := byName(before), byName(after)
	if len(oldItems) != len(before) || len(newItems) != len(after) {
		return nil
	}
	var changes Changes
	for _, name := range keysOf(oldItems, newItems) {
		item := position{path: fmt.Sprintf("%s[name=%s]", at.path, name)}
		if oldItems[name] == nil || newItems[name] == nil {
			changes = append(changes, Change{Path: item.path, Old: item.show(oldItems[name]), New: item.show(newItems[name])})
		} else {
			changes = append(changes, compare(item, oldItems[name], newItems[name])...)
		}
	}
	return changes
}

func byName(items []any) map[string]any {
	named := map[string]any{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if name, ok := fields["name"].(string); ok {
			named[name] = item
		}
	}
	return named
}

// both reports whether each value is a T or absent.
func both[T any](before, after any) (T, T, bool) {
	first, firstIs := before.(T)
	second, secondIs := after.(T)
	return first, second, (firstIs || before == nil) && (secondIs || after == nil)
}

func keysOf(first, second map[string]any) []string {
	return slices.Sorted(maps.Keys(sets.KeySet(first).Union(sets.KeySet(second))))
}
