package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// pretend makes the API server give another version, and deny that it has some resources.
func (r *rig) pretend(version string, lacking ...string) {
	r.proxy.Inject(faultproxy.Any, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path == "/version" {
				fmt.Fprintf(w, `{"gitVersion": %q}`, version)
			} else {
				next.ServeHTTP(w, request)
			}
		})
	})
	r.proxy.Inject(func(request faultproxy.Request) bool { return slices.Contains(lacking, request.Resource) },
		faultproxy.Refuse(apierrors.NewNotFound(schema.GroupResource{}, "")))
}

func TestOlderServersNeedNoSetting(t *testing.T) {
	if os.Getenv(otherServer) != "" {
		t.Skip("the other tests run against a real older server")
	}
	for version, lacking := range map[string][]string{
		"v1.31.6+4a1c2de": {"devicetaintrules", "deviceclasses", "resourceclaims", "resourceslices"},
		"v1.34.1":         {"devicetaintrules"},
		"v1.36.0":         {"devicetaintrules"},
	} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t)
			r.pretend(version, lacking...)
			r.addNode(publishing)
			r.launch()
			r.awaitRunning(r.pod("pod", 2))
		})
	}
}

func (r *rig) failure(process *testenv.Process) string {
	r.Eventually(process.Done()).Should(BeClosed())
	r.Expect(process.Wait()).To(HaveOccurred())
	return process.Log()
}

func TestServerThatIsTooOldIsNamed(t *testing.T) {
	r := newRig(t)
	r.pretend("v1.30.14")
	r.Expect(r.failure(r.launch())).To(ContainSubstring("the API server is Kubernetes 1.30.14, and numa-scheduler needs 1.31 or later"))
}

func TestMisspeltArgumentIsNamed(t *testing.T) {
	r := newRig(t)
	config, err := os.ReadFile(r.configFile())
	r.Expect(err).NotTo(HaveOccurred())
	misspelt := r.writeFile(strings.Replace(string(config), "scoringStrategy", "scoreStrategy", 1))
	r.Expect(r.failure(r.launch("--config=" + misspelt))).To(ContainSubstring(`unknown field \"scoreStrategy\"`))
}

func TestWithoutConfigItLeavesTheDefaultSchedulersPodsAlone(t *testing.T) {
	r := newRig(t)
	r.addNode(publishing)
	r.spec.SchedulerName = ""
	others := r.pod("others", 2)
	r.spec.SchedulerName = "topo-aware-scheduler"
	r.start("--config=")
	r.Expect(r.rejection(r.pod("wide", 10))).To(ContainSubstring("cannot align"))
	r.Expect(r.refresh(others)).To(Succeed())
	r.Expect(others.Spec.NodeName).To(BeEmpty())
}
