package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// target is what a monitor tells Prometheus.
type target struct {
	job, namespace, port, token string
	pods                        map[string]string
}

// expectQueriesMet waits until one of the pods has all that the alerts and the dashboard ask of the job. Only a leader has.
func (t target) expectQueriesMet(ctx context.Context) {
	GinkgoHelper()
	Eventually(func() error {
		errs := []error{fmt.Errorf("no pod with %v will do", t.pods)}
		for _, pod := range must(cluster.Pods(ctx, t.namespace, t.pods)) {
			page, err := cluster.Scrape(ctx, &pod, t.port, t.token)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			check := exec.CommandContext(ctx, testenv.Binary("querycheck"), "-monitoring", testenv.RepoFile("manifests/monitoring"), "-job", t.job)
			check.Stdin = strings.NewReader(page)
			faults, err := check.CombinedOutput()
			if err == nil {
				return nil
			}
			errs = append(errs, fmt.Errorf("pod %s: %w: %s", pod.Name, err, faults))
		}
		return errors.Join(errs...)
	}).Should(Succeed())
}

// serveMonitoringKind installs a schemaless CRD for one of the Prometheus operator's kinds.
func serveMonitoringKind(kind string) {
	GinkgoHelper()
	Expect(cluster.InstallDefinitions(testenv.StubCRD(monitoring.GroupVersion.Group, monitoring.GroupVersion.Version, kind))).To(Succeed())
}

// monitoredService returns the Service that the operator's own ServiceMonitor selects, and the port that it names.
func monitoredService(ctx context.Context, operator *site.Operator) (*corev1.Service, string) {
	GinkgoHelper()
	serveMonitoringKind("ServiceMonitor")
	read := current(ctx, &monitoring.ServiceMonitor{Namespace: operator.Namespace(), Name: operator.Name + "-operator-metrics"})
	Eventually(read).Should(HaveField("Spec.Endpoints", HaveLen(1)))
	monitor := must(read())
	var services corev1.ServiceList
	Expect(cluster.Client.List(ctx, &services, client.InNamespace(monitor.Namespace), client.MatchingLabels(monitor.Spec.Selector.MatchLabels))).To(Succeed())
	Expect(services.Items).To(ConsistOf(HaveField("Spec.Ports", ConsistOf(HaveField("Name", monitor.Spec.Endpoints[0].Port)))))
	return &services.Items[0], services.Items[0].Spec.Ports[0].TargetPort.StrVal
}

// expectOperatorMonitored installs an operator's rules as the manual says, and scrapes it as its ServiceMonitor says.
// The caller has first brought about each state that a query selects.
func expectOperatorMonitored(ctx context.Context, operator *site.Operator) {
	GinkgoHelper()
	serveMonitoringKind("PrometheusRule")
	Eventually(cluster.Kubectl).WithArguments(ctx, "apply", "--filename=manifests/monitoring/prometheusrules/"+operator.Name+".yaml").Should(ContainSubstring("created"))
	account := &corev1.ServiceAccount{Namespace: operator.Namespace(), Name: "prometheus"}
	create(ctx, account, &rbacv1.ClusterRoleBinding{
		GenerateName: "prometheus-",
		RoleRef:      rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: operator.Namespace() + "-metrics-reader"},
		Subjects:     []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
	})
	service, port := monitoredService(ctx, operator)
	token := must(cluster.ServiceAccountConfig(ctx, account.Namespace, account.Name)).BearerToken
	target{job: service.Name, namespace: service.Namespace, pods: service.Spec.Selector, port: port, token: token}.expectQueriesMet(ctx)
}

// expectNUMAOperandsMonitored installs the PodMonitors of the exporters and the scheduler, and scrapes as they say.
func expectNUMAOperandsMonitored(ctx context.Context, namespace string) {
	GinkgoHelper()
	serveMonitoringKind("PodMonitor")
	Eventually(cluster.Kubectl).WithArguments(ctx, "apply", "--kustomize=manifests/monitoring/numa-operands").ShouldNot(BeEmpty())
	var monitors struct {
		Items []struct {
			Spec struct {
				Selector            metav1.LabelSelector
				PodMetricsEndpoints [1]struct {
					Port          string
					Authorization struct{ Credentials corev1.SecretKeySelector }
					Relabelings   [1]monitoring.Relabel
				}
			}
		}
	}
	Expect(json.Unmarshal([]byte(must(cluster.Kubectl(ctx, "get", "podmonitors", "--namespace", namespace, "--output=json"))), &monitors)).To(Succeed())
	Expect(monitors.Items).To(HaveLen(2))
	for _, monitor := range monitors.Items {
		endpoint := monitor.Spec.PodMetricsEndpoints[0]
		credentials := endpoint.Authorization.Credentials
		// The local cluster fills no such Secret, so this takes another token of the same account.
		secret := must(current(ctx, &corev1.Secret{Namespace: namespace, Name: credentials.Name})())
		Expect(secret.Type).To(Equal(corev1.SecretTypeServiceAccountToken))
		Expect(credentials.Key).To(Equal(corev1.ServiceAccountTokenKey))
		token := must(cluster.ServiceAccountConfig(ctx, namespace, secret.Annotations[corev1.ServiceAccountNameKey])).BearerToken
		target{
			job: endpoint.Relabelings[0].Replacement, namespace: namespace, pods: monitor.Spec.Selector.MatchLabels,
			port: endpoint.Port, token: token,
		}.expectQueriesMet(ctx)
	}
}
