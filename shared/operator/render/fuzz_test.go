package render_test

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

// What render prints from any input, it prints again from that.
func FuzzRender(f *testing.F) {
	for _, seed := range []string{
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {b: \"c\\n---\\nd\"}\n---\n# nothing\n",
		`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","labels":{"b":"1"}}}]}`,
		"\xef\xbb\xbfapiVersion: v1\r\nkind: ConfigMapList\r\nitems: [{metadata: {name: a}}]\r\n",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {b: c}\ndata: 5\n",
		"apiVersion: v0\nkind: ConfigMap\n",
		"a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		printed, err := reprint(t.Context(), text)
		if err != nil {
			g.Expect(err).To(MatchError(Or(ContainSubstring("standard input"), ContainSubstring("ConfigMap"))))
			return
		}
		g.Expect(reprint(t.Context(), printed)).To(Equal(printed))
	})
}

func reprint(ctx context.Context, text string) (string, error) {
	cluster, err := input.Load(strings.NewReader(text), "-")
	if err != nil {
		return "", err
	}
	var list corev1.ConfigMapList
	if err := cluster.List(ctx, &list); err != nil {
		return "", err
	}
	var objects []client.Object
	for _, item := range list.Items {
		objects = append(objects, &item)
	}
	var printed strings.Builder
	err = render.Print(&printed, input.Scheme, objects)
	return printed.String(), err
}
