package sim

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"github.com/openshift/hypershift/api/util/ipnet"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

const (
	// Version is the release that a new hosted cluster runs.
	Version = "4.21.3"
	// RoleARN is the role that Karpenter and the operator assume.
	RoleARN = "arn:aws:iam::123456789012:role/karpenter"
	// ControlPlaneOperatorImage is that of HyperShift's Deployment.
	ControlPlaneOperatorImage = "mirror.example/management/control-plane-operator:" + Version
)

// NewControlPlane returns a valid HCP, with its status, of a public cluster on AWS that asks for Karpenter and runs Version.
func NewControlPlane(namespace, releaseImage string) *hyperv1.HostedControlPlane {
	plane := hypershift.NewControlPlane(namespace)
	plane.Spec.ReleaseImage = releaseImage
	plane.Spec.AdditionalTrustBundle = &corev1.LocalObjectReference{Name: "user-ca-bundle"}
	plane.Spec.Platform = hyperv1.PlatformSpec{Type: hyperv1.AWSPlatform, AWS: &hyperv1.AWSPlatformSpec{Region: Region, EndpointAccess: hyperv1.Public}}
	plane.Spec.Networking = hyperv1.ClusterNetworking{
		MachineNetwork: []hyperv1.MachineNetworkEntry{{CIDR: *ipnet.MustParseCIDR("10.0.0.0/16")}},
		ClusterNetwork: []hyperv1.ClusterNetworkEntry{{CIDR: *ipnet.MustParseCIDR("10.132.0.0/14")}},
		ServiceNetwork: []hyperv1.ServiceNetworkEntry{{CIDR: *ipnet.MustParseCIDR("172.31.0.0/16")}},
	}
	plane.Spec.AutoNode = &hyperv1.AutoNode{Provisioner: &hyperv1.ProvisionerConfig{Name: hyperv1.ProvisionerKarpenter, Karpenter: &hyperv1.KarpenterConfig{
		Platform: hyperv1.AWSPlatform, AWS: &hyperv1.KarpenterAWSConfig{RoleARN: RoleARN},
	}}}
	plane.Status.KubeConfig = &hyperv1.KubeconfigSecretRef{Name: "admin-kubeconfig", Key: "kubeconfig"}
	RecordUpdate(plane, Version, configv1.CompletedUpdate)
	return plane
}

// RecordUpdate writes in an HCP's status how far the move to its spec.releaseImage has come.
func RecordUpdate(plane *hyperv1.HostedControlPlane, version string, state configv1.UpdateState) {
	// The schema wants completionTime and availableUpdates even when null, which a merge patch cannot send.
	history := []configv1.UpdateHistory{{State: state, Version: version, Image: plane.Spec.ReleaseImage, StartedTime: metav1.Unix(0, 0), CompletionTime: new(metav1.Unix(0, 0))}}
	if status := plane.Status.VersionStatus; status != nil {
		history = append(history, slices.DeleteFunc(status.History, func(entry configv1.UpdateHistory) bool { return entry.Version == version })...)
	}
	plane.Status.VersionStatus = &hyperv1.ClusterVersionStatus{
		Desired: configv1.Release{Version: version, Image: plane.Spec.ReleaseImage}, History: history, AvailableUpdates: []configv1.Release{},
	}
}

// MachineConfig returns one that writes a file, as HyperShift's core configs do.
func MachineConfig(name, content string) string {
	return fmt.Sprintf(`apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: %[1]s
spec:
  config:
    ignition: {version: 3.2.0}
    storage:
      files:
        - {path: /etc/%[1]s, mode: 420, contents: {source: "data:,%[2]s"}}
`, name, content)
}

// Files is what differs between the Secrets and ConfigMaps of two control planes.
type Files struct {
	PullSecret, IgnitionAuthority []byte
	TrustBundle                   string
	// The kubeconfigs of the hosted cluster.
	KarpenterKubeconfig, OperatorKubeconfig []byte
}

// Surroundings returns what HyperShift writes beside an HCP for Karpenter and its nodes.
func Surroundings(plane *hyperv1.HostedControlPlane, files Files) []client.Object {
	secret := func(name, key string, value []byte) client.Object {
		return &corev1.Secret{Namespace: plane.Namespace, Name: name, Data: map[string][]byte{key: value}}
	}
	configMap := func(name, key, value string, labels map[string]string) client.Object {
		return &corev1.ConfigMap{Namespace: plane.Namespace, Name: name, Labels: labels, Data: map[string]string{key: value}}
	}
	core := map[string]string{"hypershift.openshift.io/core-ignition-config": "true"}
	return []client.Object{
		secret("pull-secret", corev1.DockerConfigJsonKey, files.PullSecret),
		secret("ignition-server-ca-cert", corev1.TLSCertKey, files.IgnitionAuthority),
		secret(plane.Spec.InfraID+"-kubeconfig", "value", files.KarpenterKubeconfig),
		secret("hcco-kubeconfig", "kubeconfig", files.OperatorKubeconfig),
		secret("admin-kubeconfig", "kubeconfig", []byte(
			"current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: 'https://api.example.com:6443'}}]\n")),
		secret("karpenter-credentials", "credentials", []byte(
			"[default]\nrole_arn = "+RoleARN+"\nweb_identity_token_file = /var/run/secrets/openshift/serviceaccount/token\n")),
		configMap("user-ca-bundle", "ca-bundle.crt", files.TrustBundle, nil),
		configMap("machine-config-server", "configuration-hash", "c0ffee00", nil),
		configMap("ignition-config-fips", "config", MachineConfig("30-fips", "off"), core),
		configMap("ignition-config-worker-ssh", "config", MachineConfig("99-worker-ssh", "key"), core),
		newDeployment(plane.Namespace, "control-plane-operator", ControlPlaneOperatorImage, 0),
	}
}

func newDeployment(namespace, name, image string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{Namespace: namespace, Name: name, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: name, Image: image}}}},
	}}
}

// stockOperator returns HyperShift's own operator, with the rights that HyperShift gives it.
func stockOperator(namespace string) []client.Object {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: OperatorName}
	rule := func(group, resources, verbs string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs)}
	}
	const readWrite = "get list watch create update patch delete"
	election := rule("coordination.k8s.io", "leases", "patch update")
	election.ResourceNames = []string{"karpenter-leader-election"}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: meta},
		&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			election,
			rule("coordination.k8s.io", "leases", "get watch create"),
			rule("", "configmaps secrets serviceaccounts", "*"),
			rule("", "pods", "get"),
			rule("apps", "deployments", readWrite),
			rule(rbacv1.GroupName, "roles rolebindings", readWrite),
			rule("monitoring.coreos.com", "podmonitors", readWrite),
			rule("monitoring.rhobs", "podmonitors", readWrite),
			rule("cluster.x-k8s.io", "clusters", "get list watch"),
			rule("hypershift.openshift.io",
				"hostedcontrolplanes hostedcontrolplanes/finalizers hostedcontrolplanes/status controlplanecomponents controlplanecomponents/status", "*"),
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: OperatorName},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: OperatorName}},
		},
		newDeployment(namespace, OperatorName, "mirror.example/management/hypershift-operator", 1),
	}
}
