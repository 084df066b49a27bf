package render

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

func TestAFileReplacesTheSpecAndKeepsWhatOthersWrote(t *testing.T) {
	g := NewWithT(t)
	parse := func(text string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte("kind: Thing\n"+text), object)).To(Succeed())
		return object
	}
	const last = `kubectl.kubernetes.io/last-applied-configuration: '{"metadata": {"annotations": {"paused": "yes"}}}'`
	live := parse("metadata: {uid: live, labels: {a: old, b: others}, annotations: {paused: 'yes', " + last + "}}\nspec: {gone: 1}\nstatus: {from: live}")
	layOver(live, parse("metadata: {uid: dump, labels: {a: new}}\nspec: {added: 2}\nstatus: {from: dump}"))
	g.Expect(live).To(Equal(parse("metadata: {uid: live, labels: {a: new, b: others}, annotations: {" + last + "}}\nspec: {added: 2}\nstatus: {from: live}")))
}

func TestEveryDifferenceInALongValueIsShown(t *testing.T) {
	const middle = `\nline two\nline three\nline four\nline five\nline six\nline seven\nline eight\n`
	NewWithT(t).Expect(diffText([]located{{
		cluster: "guest",
		Ref:     objectstate.Ref{GroupVersionKind: schema.GroupVersionKind{Kind: "ConfigMap"}, Namespace: "a", Name: "b"},
		Action:  objectstate.Changed,
		Changes: objectstate.Changes{
			{Path: "data.short", Old: `"1"`, New: `"2"`},
			{Path: "data.long", Old: `"first` + middle + `last"`, New: `"FIRST` + middle + `LAST"`},
		},
	}})).To(Equal(`~ ConfigMap a/b (guest)
    data.short: "1" -> "2"
    data.long:
      - first
      + FIRST
        line two
        line three
        line four
        ...
        line six
        line seven
        line eight
      - last
      + LAST
`))
}
