package hosted

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
)

// The names of the operator's objects.
const (
	SecondaryName = scheduler.SecondaryName
	TakeoverName  = scheduler.TakeoverName
	// SecondaryLeaseNamespace holds the Lease of mode Secondary. User system:kube-scheduler may renew
	// only Leases named kube-scheduler, so the namespace is what sets ours apart; HyperShift creates it.
	SecondaryLeaseNamespace = "openshift-kube-scheduler"
)

// Scheduler is the objects of one mode, and what the status says of them.
type Scheduler struct {
	ConfigMap  *corev1.ConfigMap
	Deployment *appsv1.Deployment
	Budget     *policyv1.PodDisruptionBudget
	Service    *corev1.Service
	// Monitor is nil without a serving certificate that Prometheus could verify.
	Monitor *monitoring.ServiceMonitor

	Image    string
	Profiles []v1alpha1.Profile
	Ignored  []v1alpha1.IgnoredInput
}

// Objects returns the objects in the order to write them: the file before the pods that read it.
func (s *Scheduler) Objects() []client.Object {
	objects := []client.Object{s.ConfigMap, s.Deployment, s.Budget, s.Service}
	if s.Monitor != nil {
		objects = append(objects, s.Monitor)
	}
	return objects
}

// Render returns the scheduler that a spec asks for, or a RefusalError. The owner controls the objects of
// mode Secondary. Those of Takeover belong to the HCP, so that deleting the HostedScheduler or its CRD
// cannot leave the cluster without a scheduler; owner may then be nil.
func Render(in *Inputs, spec v1alpha1.HostedSchedulerSpec, owner *v1alpha1.HostedScheduler) (*Scheduler, error) {
	if err := spec.Validate(); err != nil {
		return nil, condition.Refuse(v1alpha1.ReasonInvalidInput, "HostedScheduler: %v", err)
	}
	spec.Mode = modes.ModeOf(spec)
	found, err := in.release()
	if err != nil {
		return nil, err
	}
	params, err := in.params(found, spec)
	if err != nil {
		return nil, err
	}
	if err := in.checkSecrets(); err != nil {
		return nil, err
	}
	gates, err := in.gates(found, params)
	if err != nil {
		return nil, err
	}

	config := params.Config()
	config.Profiles = Profiles(spec, config.Profiles[0].Preset)
	config.QPS, config.Burst = ptr.Deref(spec.ClientConnection.QPS, 0), ptr.Deref(spec.ClientConnection.Burst, 0)
	if spec.Mode == v1alpha1.Secondary {
		config.LeaseNamespace = SecondaryLeaseNamespace
		params.OwnerRef.Reference = metav1.NewControllerRef(owner, v1alpha1.GroupVersionKind)
	}

	meta := func() metav1.ObjectMeta { return objectMeta(in.ControlPlane.Namespace, spec.Mode, params.OwnerRef) }
	rendered := &Scheduler{
		ConfigMap:  &corev1.ConfigMap{ObjectMeta: meta()},
		Deployment: &appsv1.Deployment{ObjectMeta: meta()},
		Budget:     budget(meta()),
		Service:    service(meta()),
		Image:      params.HyperkubeImage,
		Profiles:   config.Profiles,
		Ignored:    ignoredInputs(params, spec, gates),
	}
	if in.ServingCert != nil {
		rendered.Monitor = monitor(meta(), in.ControlPlane.Spec.ClusterID)
	}
	if err := config.ApplyTo(rendered.ConfigMap, params.OwnerRef); err != nil {
		return nil, err
	}
	input := params.DeploymentInput(rendered.ConfigMap)
	input.FeatureGates, input.PlainImage, input.LogLevel = gates, spec.Image != "", spec.LogLevel
	input.Kubeconfig, input.ServingCert = in.Kubeconfig, in.ServingCert
	if err := scheduler.ReconcileDeployment(rendered.Deployment, input); err != nil {
		return nil, condition.Refuse(v1alpha1.ReasonInvalidInput, "%v", err)
	}
	return rendered, record(rendered.Deployment, spec, in.ControlPlane)
}

// params reads the HCP, then lays the release and the spec over it.
func (in *Inputs) params(found release, spec v1alpha1.HostedSchedulerSpec) (*scheduler.KubeSchedulerParams, error) {
	params, err := scheduler.NewKubeSchedulerParams(in.ControlPlane, found.images, false, modes.Name(spec.Mode))
	if err != nil {
		return nil, condition.Refuse(v1alpha1.ReasonInvalidInput, "HostedControlPlane %s: %v", in.ControlPlane.Name, err)
	}
	params.HyperkubeImage = cmp.Or(spec.Image, params.HyperkubeImage)
	params.Replicas = ptr.Deref(spec.Replicas, params.Replicas)
	params.RunAsUser = found.user
	if found.servesReadyz {
		params.SetProbes("/livez", "/readyz")
	}
	return params, nil
}

// checkSecrets refuses Secrets that the pods could not start with.
func (in *Inputs) checkSecrets() error {
	lacks := func(secret *corev1.Secret, key string) bool { return !in.secretsAssumed && len(secret.Data[key]) == 0 }
	if in.Kubeconfig == nil || lacks(in.Kubeconfig, scheduler.KubeconfigKey) {
		return condition.Refuse(v1alpha1.ReasonKubeconfigMissing, "HyperShift's Secret %s/%s is missing, or its key %s is empty",
			in.ControlPlane.Namespace, scheduler.KubeconfigSecretName, scheduler.KubeconfigKey)
	}
	if in.ServingCert != nil && (lacks(in.ServingCert, corev1.TLSCertKey) || lacks(in.ServingCert, corev1.TLSPrivateKeyKey)) {
		return condition.Refuse(v1alpha1.ReasonInvalidInput, "HyperShift's Secret %s needs the keys %s and %s",
			scheduler.ServingSecretName, corev1.TLSCertKey, corev1.TLSPrivateKeyKey)
	}
	return nil
}
