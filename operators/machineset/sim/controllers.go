package sim

import (
	"context"
	"errors"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Where manifests/machineset puts the operator. Its binary and ServiceAccount share one name.
const (
	Manifests         = "manifests/machineset"
	OperatorNamespace = "nodeworks-machineset"
	OperatorName      = "machineset-operator"
)

// ServingLogLine is what both controllers log once they lead and their caches have synced.
const ServingLogLine = "Starting workers"

// OperatorConfig acts as the ServiceAccount of Manifests, which must be installed.
func OperatorConfig(ctx context.Context, cluster *testenv.Cluster) (*rest.Config, error) {
	return cluster.ServiceAccountConfig(ctx, OperatorNamespace, OperatorName)
}

// StockConfig acts for the stock controller. Its RBAC is not ours to ship, so it may do anything.
func StockConfig(_ context.Context, cluster *testenv.Cluster) (*rest.Config, error) {
	return cluster.Config, nil
}

// Ours is the built operator. It listens on no port unless args say so.
func Ours(cluster *testenv.Cluster, config *rest.Config, args ...string) (testenv.Command, error) {
	kubeconfig, err := cluster.WriteKubeconfig(config, OperatorNamespace)
	return testenv.Command{
		Path: testenv.Binary(OperatorName),
		Args: append([]string{"--kubeconfig=" + kubeconfig, "--metrics-bind-address=0", "--health-addr=0"}, args...),
	}, err
}

// Stock is machine-api-operator's own controller, with the arguments that OpenShift gives it, then args.
// Outside a pod it must be told its Lease's namespace, and it has no certificate to serve webhooks with.
// It needs PrepareOpenShift.
func Stock(cluster *testenv.Cluster, config *rest.Config, args ...string) (testenv.Command, error) {
	kubeconfig, err := cluster.WriteKubeconfig(config, machineset.StockNamespace)
	return testenv.Command{
		Path: testenv.Binary("stock/machineset"),
		Env:  []string{"KUBECONFIG=" + kubeconfig},
		Args: append([]string{
			"--logtostderr=true", "--v=3", "--leader-elect=true", "--leader-elect-lease-duration=120s",
			"--namespace=" + machineset.StockNamespace, "--leader-elect-resource-namespace=" + machineset.StockNamespace,
			"--webhook-enabled=false", "--metrics-bind-address=0", "--health-addr=0",
		}, args...),
	}, err
}

// PrepareOpenShift adds what the stock controller cannot start without: its namespace, and the Infrastructure and DNS objects.
func PrepareOpenShift(ctx context.Context, cluster *testenv.Cluster) error {
	dir, err := testenv.ModuleFile(ctx, openShiftAPI, "config/v1/zz_generated.crd-manifests")
	if err != nil {
		return err
	}
	for kind, crd := range map[string]string{"Infrastructure": "infrastructures-Default", "DNS": "dnses"} {
		if err := cluster.InstallCRDs(filepath.Join(dir, "0000_10_config-operator_01_"+crd+".crd.yaml")); err != nil {
			return err
		}
		object := clusterConfig(kind)
		object.Object["spec"] = map[string]any{}
		if err := cluster.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	return errors.Join(
		SetTopology(ctx, cluster, "HighlyAvailable"),
		cluster.Client.Create(ctx, &corev1.Namespace{Name: machineset.StockNamespace}),
	)
}

// SetTopology says whether the control plane is HighlyAvailable or a SingleReplica.
func SetTopology(ctx context.Context, cluster *testenv.Cluster, topology string) error {
	patch := testenv.MergePatch(`{"status":{"controlPlaneTopology":%q,"platformStatus":{"type":"AWS"}}}`, topology)
	return cluster.Client.Status().Patch(ctx, clusterConfig("Infrastructure"), patch)
}

func clusterConfig(kind string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: "config.openshift.io", Version: "v1", Kind: kind})
	object.SetName("cluster")
	return object
}
