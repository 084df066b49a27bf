package render_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/operator/render"
)

// In these tests apps is the operator's own group, and the core group another project's.
var input = render.Input{Scheme: scheme.Scheme, OwnGroups: []string{"apps"}, Namespaced: []client.Object{&appsv1.Deployment{}, &corev1.Secret{}}}

const (
	deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app\nspec:\n  replicas: 2\n"
	secret     = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: app\nstringData:\n  key: |\n    één\n    two\n"
	clean      = deployment + "---\n" + secret

	deploymentJSON = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app"},"spec":{"replicas":2}}`
	secretJSON     = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"app"},"stringData":{"key":"één\ntwo\n"}}`

	rendered = `---
apiVersion: v1
data:
  key: |
    één
    two
  replicas: II
kind: ConfigMap
metadata:
  name: app
  namespace: default
`
)

func renderConfigMaps(ctx context.Context, cluster client.Reader, _ render.Warn) ([]client.Object, error) {
	var deployments appsv1.DeploymentList
	if err := cluster.List(ctx, &deployments); err != nil {
		return nil, err
	}
	if len(deployments.Items) == 0 {
		return nil, render.Missing("Deployment")
	}
	var objects []client.Object
	for _, item := range deployments.Items {
		var secret corev1.Secret
		if err := cluster.Get(ctx, client.ObjectKeyFromObject(&item), &secret); err != nil {
			return nil, err
		}
		objects = append(objects, &corev1.ConfigMap{
			Namespace: item.Namespace, Name: item.Name,
			Data: map[string]string{"key": string(secret.Data["key"]), "replicas": strings.Repeat("I", int(*item.Spec.Replicas))},
		})
	}
	return objects, nil
}

func run(stdin string, args ...string) (string, error) {
	command := render.NewCommand(render.Config{Input: input, Render: renderConfigMaps})
	var out bytes.Buffer
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetArgs(append([]string{}, args...))
	err := command.Execute()
	return out.String(), err
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func TestFilesAsPeopleSaveThemGiveTheSameResult(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":              "\ufeff" + clean,
		"PowerShell":       utf16,
		"comments":         "# about\n---\n\n--- # first\n" + deployment + "---\n# nothing\n---\nnull\n---\n" + secret + "---",
		"no final newline": secret + "---\n" + strings.TrimSpace(deployment),
		"JSON values":      "\ufeff" + deploymentJSON + "\n" + secretJSON,
		"JSON documents":   deploymentJSON + "\n---\n" + secretJSON,
		"List":             `{"apiVersion":"v1","kind":"List","items":[` + deploymentJSON + `,{"apiVersion":"v1","kind":"List","items":[` + secretJSON + `]}]}`,
		"typed list":       secret + "---\napiVersion: apps/v1\nkind: DeploymentList\nitems:\n- {metadata: {name: app}, spec: {replicas: 2}}\n",
		"empty List":       clean + "---\napiVersion: v1\nkind: List\nitems: null\n",
		"the last counts":  strings.Replace(deployment, "2", "7", 1) + "---\n" + clean,
		"others' kinds":    clean + "newerField: 1\n---\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
		"dump": secret + `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  namespace: default
  uid: 6f1c
  resourceVersion: "12"
  creationTimestamp: "2026-01-02T03:04:05Z"
  managedFields:
  - {manager: kubectl, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:replicas": {}}}}
spec: {replicas: 2}
status: {replicas: 2, fromAnotherRelease: true}
`,
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(run("", "-f", write(t, t.TempDir(), "input", text))).To(Equal(rendered))
		})
	}
}

func TestWaysToNameTheInput(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	first, second := write(t, dir, "a,b.yml", deployment), write(t, dir, "secret.json", secretJSON)
	write(t, dir, "README.md", "Not input.")
	g.Expect(run("", "-f", first, "--filename", second)).To(Equal(rendered))
	g.Expect(run("", "-f", first, second)).To(Equal(rendered))
	g.Expect(run("", "-f", dir)).To(Equal(rendered))
	g.Expect(run(secret, "-f", first, "-f", "-")).To(Equal(rendered))
	g.Expect(run(clean, "-f", "-", "-n", "team")).To(Equal(strings.Replace(rendered, "default", "team", 1)))

	g.Expect(run("")).Error().To(MatchError(ContainSubstring("-f FILE")))
	g.Expect(run("", "-f", filepath.Join(dir, "typo.yaml"))).Error().To(MatchError(ContainSubstring("typo.yaml: no such file")))
	g.Expect(run("", "-f", t.TempDir())).Error().To(MatchError(ContainSubstring("holds no .yaml")))
}

func TestBadInputIsNamed(t *testing.T) {
	for text, message := range map[string]string{
		"":         "the input has no Deployment: add it with -f",
		deployment: "the input has no Secret default/app",
		secret + "---\n" + deployment + "  replica: 1\n":        `in.yaml, document 2: Deployment app: unknown field "spec.replica"`,
		strings.Replace(clean, "replicas", "Replicas", 1):       `in.yaml: Deployment app: unknown field "spec.Replicas"`,
		strings.Replace(clean, "2", "two", 1):                   "spec.replicas of type int32",
		strings.Replace(clean, "Deployment", "Deploymnt", 1):    "in.yaml: Deploymnt app: apps/v1 has no such kind",
		strings.Replace(clean, "apps/v1", "app/v1", 1):          "in.yaml: Deployment app: app/v1 has no such kind; its apiVersion is apps/",
		strings.Replace(clean, "  name: app\n", "", 1):          "in.yaml: Deployment: metadata.name is missing",
		strings.Replace(clean, "name: app", "name: App", 1):     "in.yaml: Deployment App: metadata.name: a lowercase RFC 1123 subdomain",
		strings.Replace(clean, "apiVersion: v1\n", "", 1):       "in.yaml, document 2: not a Kubernetes object",
		clean + "immutable: 3\n":                                "in.yaml, document 2: Secret default/app: json: cannot unmarshal number",
		clean + "  pin: 1234\n":                                 "stringData.pin is not a string",
		clean + "---\nspec: [":                                  "in.yaml, document 3: error converting YAML to JSON",
		"just text":                                             "in.yaml: not a Kubernetes object",
		"{apiVersion: v1, kind: List, items: [{name: x}]}":      "in.yaml, item 1: not a Kubernetes object",
		"{apiVersion: v1, kind: List, items: {name: x}}":        "the items of a List must be a list",
		"{apiVersion: v1, kind: Node, metadata: {labels: [x]}}": "metadata.labels",
	} {
		g := NewWithT(t)
		out, err := run("", "-f", write(t, t.TempDir(), "in.yaml", text))
		g.Expect(err).To(MatchError(ContainSubstring(message)))
		g.Expect(out).To(BeEmpty())
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	NewWithT(t).Expect(input.Load(endless{}, "-")).Error().To(MatchError("standard input is larger than the limit of 256 MiB"))
}

func TestClusterReadsLikeAServer(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	cluster, err := input.Load(strings.NewReader(`
apiVersion: v1
kind: List
items:
- {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: b, name: one, labels: {tier: web}}}
- {apiVersion: apps/v1beta2, kind: Deployment, metadata: {namespace: a, name: two}, status: {replicas: 4}}
- {apiVersion: v1, kind: Node, metadata: {name: node}}
- {apiVersion: example.com/v1, kind: AllowList, metadata: {name: not-a-list}}
`), "-")
	g.Expect(err).NotTo(HaveOccurred())
	names := func(opts ...client.ListOption) (names []string) {
		var list appsv1.DeploymentList
		g.Expect(cluster.List(ctx, &list, opts...)).To(Succeed())
		for _, item := range list.Items {
			names = append(names, item.Name)
		}
		return names
	}
	g.Expect(names()).To(Equal([]string{"two", "one"}))
	g.Expect(names(client.InNamespace("a"))).To(Equal([]string{"two"}))
	g.Expect(names(client.MatchingLabels{"tier": "web"})).To(Equal([]string{"one"}))
	g.Expect(names(client.MatchingFields{"metadata.name": "two"})).To(Equal([]string{"two"}))
	g.Expect(cluster.List(ctx, &appsv1.DeploymentList{}, client.MatchingFields{"spec.paused": "true"})).To(MatchError(ContainSubstring("spec.paused")))

	reused := &appsv1.Deployment{Labels: map[string]string{"left": "over"}}
	g.Expect(cluster.Get(ctx, client.ObjectKey{Namespace: "a", Name: "two"}, reused)).To(Succeed())
	g.Expect(reused).To(And(HaveField("APIVersion", "apps/v1"), HaveField("Labels", BeEmpty()), HaveField("Status.Replicas", BeEquivalentTo(4))))
	g.Expect(cluster.Get(ctx, client.ObjectKey{Name: "node"}, &corev1.Node{})).To(Succeed())
	g.Expect(cluster.Get(ctx, client.ObjectKey{Name: "other"}, &corev1.Node{})).To(MatchError(apierrors.IsNotFound, "IsNotFound"))

	untyped := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "AllowListList"}}
	g.Expect(cluster.List(ctx, untyped)).To(Succeed())
	g.Expect(untyped.Items).To(HaveLen(1))
	metadata := &metav1.PartialObjectMetadataList{APIVersion: "v1", Kind: "NodeList"}
	g.Expect(cluster.List(ctx, metadata)).To(Succeed())
	g.Expect(metadata.Items).To(ConsistOf(HaveField("Name", "node")))
}
