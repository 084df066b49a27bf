package command_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

func (s *site) tokenOfNewAccount(name string) string {
	_, err := s.Kubectl(s.ctx, "create", "serviceaccount", name)
	s.Expect(err).NotTo(HaveOccurred())
	config, err := s.ServiceAccountConfig(s.ctx, "default", name)
	s.Expect(err).NotTo(HaveOccurred())
	return config.BearerToken
}

func TestTheShippedDeploymentRunsAndGuardsItsMetrics(t *testing.T) {
	s := on(t, openShift)
	var deployment appsv1.Deployment
	s.Expect(s.Client.Get(s.ctx, client.ObjectKey{Namespace: sim.OperatorNamespace, Name: sim.OperatorName}, &deployment)).To(Succeed())
	s.Expect(deployment.Spec.Template.Labels).NotTo(HaveKey("k8s-app"), "stock's webhook Service must not select our pods")
	runner := podrunner.New(s.Cluster, podrunner.Options{Programs: map[string]podrunner.Program{
		"/usr/bin/" + sim.OperatorName: podrunner.Operator(testenv.Binary(sim.OperatorName)),
	}})
	defer runner.Close()
	start := func(node string) *podrunner.Pod {
		pod, err := runner.Start(podrunner.FromTemplate(&deployment, deployment.Spec.Template, node))
		s.Expect(err).NotTo(HaveOccurred())
		s.Expect(pod.WaitReady(s.ctx)).To(Succeed())
		return pod
	}
	leader := start("a")
	set := s.addSet(machineset.StockNamespace, "deployed", 1)
	s.Eventually(s.replicasOf(set)).Should(BeEquivalentTo(1))
	start("b") // A replica that stands by is ready too.

	stranger, scraper := s.tokenOfNewAccount("stranger"), s.tokenOfNewAccount("scraper")
	_, err := s.Kubectl(s.ctx, "create", "clusterrolebinding", "scraper", "--clusterrole=nodeworks-machineset-metrics-reader", "--serviceaccount=default:scraper")
	s.Expect(err).NotTo(HaveOccurred())
	scrape := func(token string) (string, error) {
		return testenv.Get(s.ctx, "https://"+leader.Address(8082)+"/metrics", token)
	}
	s.Eventually(scrape).WithArguments(scraper).Should(And(
		MatchRegexp(`nodeworks_lease_holder\{.*ours="true"\} 1`),
		MatchRegexp(`nodeworks_machineset_machine_writes_total\{action="create",result="success"\} [1-9]`),
		ContainSubstring(`controller="machineset_controller"`)))
	s.Expect(scrape("")).Error().To(MatchError(ContainSubstring("401")))
	s.Expect(scrape(stranger)).Error().To(MatchError(ContainSubstring("403")))

	leader.Stop()
	s.scale(set, 2)
}
