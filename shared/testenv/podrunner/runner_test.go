package podrunner_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	. "github.com/onsi/gomega/gstruct"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		serveOwnView(os.Args[2])
	}
	testenv.Main(m, testenv.Options{}, func(started *testenv.Cluster) error {
		cluster = started
		return nil
	})
}

// serveOwnView makes the test binary a container that tells what it sees: the variable that a path
// names, or with a query the file of that name in the folder that the variable holds.
func serveOwnView(address string) {
	server := http.Server{Addr: address, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := []byte(os.Getenv(r.URL.Path[1:]))
		if r.URL.RawQuery != "" {
			var err error
			if answer, err = os.ReadFile(filepath.Join(string(answer), r.URL.RawQuery)); err != nil {
				w.WriteHeader(http.StatusNotFound)
			}
		}
		_, _ = w.Write(answer)
	})}
	panic(server.ListenAndServe())
}

type fixture struct {
	*WithT
	ctx       context.Context
	namespace string
	runner    *podrunner.Runner
}

func setup(t *testing.T, options podrunner.Options) *fixture {
	t.Helper()
	t.Parallel()
	self, err := os.Executable()
	f := &fixture{WithT: NewWithT(t), ctx: t.Context(), namespace: cluster.NewNamespace(t)}
	f.Expect(err).NotTo(HaveOccurred())
	options.Programs = map[string]podrunner.Program{
		"viewer": {Path: self}, "sh": {Path: "/bin/sh"}, "kube-scheduler": podrunner.Scheduler(testenv.Asset("kube-scheduler")),
	}
	f.runner = podrunner.New(cluster, options)
	t.Cleanup(f.runner.Close)
	return f
}

func (f *fixture) create(name string, object client.Object) {
	object.SetNamespace(f.namespace)
	object.SetName(name)
	f.Expect(cluster.Client.Create(f.ctx, object)).To(Succeed())
}

// pod decodes a PodSpec, which is far shorter as JSON than as Go.
func (f *fixture) pod(spec string) *corev1.Pod {
	pod := &corev1.Pod{Namespace: f.namespace, Name: "pod", Labels: map[string]string{"app": "viewer"}}
	decoder := json.NewDecoder(strings.NewReader(spec))
	decoder.DisallowUnknownFields()
	f.Expect(decoder.Decode(&pod.Spec)).To(Succeed())
	return pod
}

func (f *fixture) start(spec string) *podrunner.Pod {
	pod, err := f.runner.Start(f.pod(spec))
	f.Expect(err).NotTo(HaveOccurred())
	return pod
}

func (f *fixture) fetch(address string) string {
	page, err := testenv.Get(f.ctx, address, "")
	f.Expect(err).NotTo(HaveOccurred())
	return page
}

func (f *fixture) viewOf(pod *podrunner.Pod) func(string) string {
	f.Expect(pod.WaitReady(f.ctx)).To(Succeed())
	return func(what string) string { return f.fetch("http://" + pod.Address(8080) + "/" + what) }
}

func (f *fixture) userOf(token string, audiences ...string) authenticationv1.UserInfo {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: audiences}}
	f.Expect(cluster.Client.Create(f.ctx, review)).To(Succeed())
	return review.Status.User
}

const viewer = `"name": "main", "image": "viewer", "args": ["serve", ":8080"], "readinessProbe": {"tcpSocket": {"port": 8080}}`

func TestEnvironment(t *testing.T) {
	f := setup(t, podrunner.Options{})
	f.create("settings", &corev1.ConfigMap{Data: map[string]string{"COLOUR": "red"}})
	f.create("keys", &corev1.Secret{StringData: map[string]string{"key": "open"}})
	view := f.viewOf(f.start(`{"nodeName": "node-1", "containers": [{` + viewer + `,
		"resources": {"limits": {"cpu": "1500m"}},
		"envFrom": [{"prefix": "MY_", "configMapRef": {"name": "settings"}}],
		"env": [
			{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
			{"name": "APP", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['app']"}}},
			{"name": "CPUS", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
			{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "key"}}},
			{"name": "NONE", "valueFrom": {"secretKeyRef": {"name": "absent", "key": "key", "optional": true}}},
			{"name": "ALL", "value": "$(NODE) $(APP) $(CPUS) $(KEY) $(MY_COLOUR) $(NONE)"}]}]}`))

	f.Expect(view("ALL")).To(Equal("node-1 viewer 2 open red $(NONE)"))
	f.Expect(view("PATH")).To(BeEmpty(), "nothing is inherited")
	f.Expect(view("KUBECONFIG")).To(BeEmpty())
	f.Expect(testenv.Get(f.ctx, view("HTTPS_PROXY"), "")).Error().To(MatchError(ContainSubstring("maps no host")))
}

func TestVolumes(t *testing.T) {
	host := t.TempDir()
	f := setup(t, podrunner.Options{HostPath: func(node, path string) string { return filepath.Join(host, node+filepath.Base(path)) }})
	f.Expect(os.WriteFile(filepath.Join(host, "n1state"), []byte("on the node"), 0o600)).To(Succeed())
	pod := f.start(`{"nodeName": "n1",
		"volumes": [{"name": "config", "configMap": {"name": "config"}}, {"name": "work", "emptyDir": {}},
			{"name": "state", "hostPath": {"path": "/var/state", "type": "File"}}],
		"initContainers": [{"name": "init", "command": ["sh", "-c", "read line < /state; echo $line > /out/copy"],
			"volumeMounts": [{"name": "work", "mountPath": "/out"}, {"name": "state", "mountPath": "/state"}]}],
		"containers": [{` + viewer + `, "env": [{"name": "CONFIG", "value": "/etc/app"}, {"name": "WORK", "value": "/work"}],
			"volumeMounts": [{"name": "config", "mountPath": "/etc/app"}, {"name": "work", "mountPath": "/work"}]}]}`)
	f.Eventually(pod.Describe).Should(ContainSubstring(`configmaps "config" not found`))

	config := &corev1.ConfigMap{Data: map[string]string{"a": "dir: /work/x", "b": "old"}}
	f.create("config", config)
	view := f.viewOf(pod)
	f.Expect(view("WORK?copy")).To(Equal("on the node\n"))
	f.Expect(view("CONFIG?a")).To(Equal("dir: " + view("WORK") + "/x"))

	config.Data = map[string]string{"a": "new"}
	f.Expect(cluster.Client.Update(f.ctx, config)).To(Succeed())
	f.Eventually(view).WithArguments("CONFIG?a").Should(Equal("new"))
	f.Eventually(func() error { _, err := os.Stat(filepath.Join(view("CONFIG"), "b")); return err }).Should(MatchError(os.ErrNotExist))
}

func TestServedPodHasItsIdentityStatusAndEnd(t *testing.T) {
	f := setup(t, podrunner.Options{})
	f.Expect(f.runner.Serve(func(pod *corev1.Pod) bool { return pod.Namespace == f.namespace })).To(Succeed())
	f.create("robot", &corev1.ServiceAccount{})
	object := f.pod(`{"nodeName": "n1", "serviceAccountName": "robot",
		"volumes": [{"name": "token", "projected": {"sources": [{"serviceAccountToken": {"audience": "cloud", "path": "token"}}]}}],
		"containers": [{` + viewer + `, "env": [{"name": "DIR", "value": "/cloud"}], "volumeMounts": [{"name": "token", "mountPath": "/cloud"}]}]}`)
	f.create("pod", object)
	status := func() (corev1.PodStatus, error) {
		err := cluster.Client.Get(f.ctx, client.ObjectKeyFromObject(object), object)
		return object.Status, err
	}
	ready := HaveField("Conditions", ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue))))
	f.Eventually(status).Should(And(ready, HaveField("Phase", corev1.PodRunning)))

	pod := f.runner.Pods(f.namespace, object.Labels)[0]
	view := f.viewOf(pod)
	config, err := clientcmd.BuildConfigFromFlags("", view("KUBECONFIG"))
	f.Expect(err).NotTo(HaveOccurred())
	robot := And(HaveField("Username", "system:serviceaccount:"+f.namespace+":robot"),
		HaveField("Extra", HaveKeyWithValue("authentication.kubernetes.io/node-name", ConsistOf("n1"))))
	f.Expect(f.userOf(config.BearerToken)).To(robot)
	f.Expect(f.userOf(view("DIR?token"), "cloud")).To(robot)

	pod.Process("main").Kill()
	f.Eventually(status).Should(And(ready, HaveField("ContainerStatuses", ConsistOf(And(
		HaveField("RestartCount", BeEquivalentTo(1)), HaveField("LastTerminationState.Terminated.ExitCode", BeEquivalentTo(137)))))))

	f.Expect(cluster.Client.Delete(f.ctx, object)).To(Succeed())
	f.Eventually(func() error { _, err := status(); return err }).Should(Satisfy(apierrors.IsNotFound))
	f.Expect(pod.Process("main").Wait()).To(MatchError("signal: terminated"))
}

func TestProbesAndRestartPolicy(t *testing.T) {
	f := setup(t, podrunner.Options{})
	failing := `{"httpGet": {"path": "/HOME?absent", "port": "web"}, "periodSeconds": 1, "failureThreshold": 1}`
	sick := f.start(`{"containers": [{"name": "main", "image": "viewer", "args": ["serve", ":8080"],
		"ports": [{"name": "web", "containerPort": 8080}], "readinessProbe": ` + failing + `, "livenessProbe": ` + failing + `}]}`)
	f.Eventually(func() int32 {
		f.Expect(sick.Ready()).To(BeFalse())
		return sick.Status().ContainerStatuses[0].RestartCount
	}).Should(BeNumerically(">", 0))

	broken := f.start(`{"restartPolicy": "Never", "initContainers": [{"name": "init", "command": ["sh", "-c", "exit 3"]}], "containers": [{` + viewer + `}]}`)
	f.Eventually(broken.Status).Should(HaveField("Phase", corev1.PodFailed))
	f.Expect(broken.Status().InitContainerStatuses[0].State.Terminated).To(PointTo(HaveField("ExitCode", BeEquivalentTo(3))))
	f.Expect(broken.Process("main")).To(BeNil())

	_, err := f.runner.Start(f.pod(`{"containers": [{"name": "main", "image": "unknown"}]}`))
	f.Expect(err).To(MatchError(ContainSubstring(`no program stands in for "unknown"`)))
}

func TestHyperShiftsProberAndTokenMinter(t *testing.T) {
	server, err := url.Parse(cluster.Config.Host)
	f := setup(t, podrunner.Options{Hosts: func(*corev1.Pod) map[string]string { return map[string]string{"kube-apiserver:6443": server.Host} }})
	f.Expect(err).NotTo(HaveOccurred())
	inCluster := *cluster.Config
	inCluster.Host = "https://kube-apiserver:6443"
	kubeconfig, err := testenv.KubeconfigFor(&inCluster, "")
	f.Expect(err).NotTo(HaveOccurred())
	f.create("guest", &corev1.Secret{Data: map[string][]byte{"kubeconfig": kubeconfig}})

	view := f.viewOf(f.start(`{"volumes": [{"name": "guest", "secret": {"secretName": "guest"}}, {"name": "token", "emptyDir": {}}],
		"initContainers": [
			{"name": "prober", "command": ["/usr/bin/control-plane-operator", "availability-prober", "--target", "https://kube-apiserver:6443/readyz"]},
			{"name": "minter", "restartPolicy": "Always", "command": ["/usr/bin/control-plane-operator", "token-minter"],
				"args": ["--kubeconfig=/guest/kubeconfig", "--token-file=/run/token", "--service-account-namespace=` + f.namespace + `", "--service-account-name=cloud"],
				"startupProbe": {"exec": {"command": ["cat", "/run/token"]}},
				"volumeMounts": [{"name": "guest", "mountPath": "/guest"}, {"name": "token", "mountPath": "/run"}]}],
		"containers": [{` + viewer + `, "env": [{"name": "DIR", "value": "/cloud"}], "volumeMounts": [{"name": "token", "mountPath": "/cloud"}]}]}`))
	f.Expect(f.userOf(view("DIR?token"), "openshift").Username).To(HaveSuffix(":cloud"))
}

func TestSchedulerRunsAsItsServiceAccount(t *testing.T) {
	f := setup(t, podrunner.Options{})
	f.create("scheduler", &corev1.ServiceAccount{})
	f.create("config", &corev1.ConfigMap{Data: map[string]string{"config.yaml": "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"}})
	pod := f.start(`{"serviceAccountName": "scheduler", "volumes": [{"name": "config", "configMap": {"name": "config"}}],
		"containers": [{"name": "main", "command": ["kube-scheduler", "--config=/etc/kubernetes/config.yaml", "--authentication-skip-lookup"],
			"readinessProbe": {"httpGet": {"scheme": "HTTPS", "port": 10259, "path": "/healthz"}},
			"volumeMounts": [{"name": "config", "mountPath": "/etc/kubernetes"}]}]}`)
	f.Expect(pod.WaitReady(f.ctx)).To(Succeed())
	// The account has no role, so the server's refusal names it.
	f.Eventually(pod.Process("main").Log).Should(ContainSubstring("system:serviceaccount:" + f.namespace + ":scheduler"))
}
