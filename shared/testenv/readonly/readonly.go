// Package readonly runs commands that must change nothing, and shows that by the state of the API server.
package readonly

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Scope is a cluster or, where other tests share that, one namespace of it.
type Scope struct {
	Cluster   *testenv.Cluster
	Namespace string
}

// Result is what a command printed and exited with.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// During fails the test if an object of any kind is created, written or deleted in the scopes while the steps run.
func During(t *testing.T, scopes []Scope, steps func()) {
	t.Helper()
	before := versions(t, scopes)
	steps()
	NewWithT(t).Expect(versions(t, scopes)).To(Equal(before))
}

// Run runs a command to its end.
func Run(t *testing.T, command testenv.Command, stdin string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	process := exec.CommandContext(t.Context(), command.Path, command.Args...)
	process.Env = append([]string{"HOME=" + t.TempDir()}, command.Env...)
	process.Stdin, process.Stdout, process.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := process.Run(); process.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: process.ProcessState.ExitCode()}
}

// versions returns the name and resourceVersion of each object, but for the Leases that the server renews by itself.
func versions(t *testing.T, scopes []Scope) (all []string) {
	t.Helper()
	g := NewWithT(t)
	for _, scope := range scopes {
		config := rest.CopyConfig(scope.Cluster.Config)
		config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
		lists, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerPreferredResources()
		g.Expect(err).NotTo(HaveOccurred())
		resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.ResourcePredicateFunc(func(_ string, resource *metav1.APIResource) bool {
			return slices.Contains(resource.Verbs, "watch") && (resource.Namespaced || scope.Namespace == "")
		}), lists))
		g.Expect(err).NotTo(HaveOccurred())
		reader := metadata.NewForConfigOrDie(config)
		for resource := range resources {
			list, err := reader.Resource(resource).Namespace(scope.Namespace).List(t.Context(), metav1.ListOptions{})
			g.Expect(err).NotTo(HaveOccurred())
			for _, item := range list.Items {
				if resource.Resource != "leases" || item.Namespace != metav1.NamespaceSystem {
					all = append(all, path.Join(resource.Group, resource.Resource, item.Namespace, item.Name, item.ResourceVersion))
				}
			}
		}
	}
	slices.Sort(all)
	return all
}
