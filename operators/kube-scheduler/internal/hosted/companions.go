package hosted

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
)

// objectMeta uses neither app=kube-scheduler nor HyperShift's managed-by label: HyperShift acts on both.
func objectMeta(namespace string, mode v1alpha1.Mode, owner scheduler.OwnerRef) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: modes.Name(mode), Labels: selector(modes.Name(mode))}
	meta.Labels[modes.ManagedByLabel] = modes.ManagedBy
	owner.ApplyTo(&meta)
	return meta
}

func selector(name string) map[string]string { return map[string]string{"app": name} }

func budget(meta metav1.ObjectMeta) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{
		Selector:                   &metav1.LabelSelector{MatchLabels: selector(meta.Name)},
		MaxUnavailable:             new(intstr.FromInt32(1)),
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
}

func service(meta metav1.ObjectMeta) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Type:           corev1.ServiceTypeClusterIP,
		IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack),
		Selector:       selector(meta.Name),
		Ports: []corev1.ServicePort{{
			Name: scheduler.PortName, Protocol: corev1.ProtocolTCP, Port: scheduler.Port, TargetPort: intstr.FromString(scheduler.PortName),
		}},
	}}
}

func monitor(meta metav1.ObjectMeta, clusterID string) *monitoring.ServiceMonitor {
	clientKey := func(key string) corev1.SecretKeySelector {
		return corev1.SecretKeySelector{Name: "metrics-client", Key: key}
	}
	relabel := monitoring.WithClusterID(clusterID)
	endpoint := func(path string) monitoring.Endpoint {
		return monitoring.Endpoint{
			Port: scheduler.PortName, Scheme: "https", Path: path, Relabelings: relabel, MetricRelabelings: relabel,
			TLSConfig: monitoring.TLSConfig{
				CA:        monitoring.Source{ConfigMap: &corev1.ConfigMapKeySelector{Name: "root-ca", Key: "ca.crt"}},
				Cert:      monitoring.Source{Secret: new(clientKey(corev1.TLSCertKey))},
				KeySecret: clientKey(corev1.TLSPrivateKeyKey),
				// The certificate is the one made for HyperShift's Service.
				ServerName: scheduler.ComponentName,
			},
		}
	}
	return &monitoring.ServiceMonitor{ObjectMeta: meta, Spec: monitoring.ServiceMonitorSpec{
		Selector:  metav1.LabelSelector{MatchLabels: selector(meta.Name)},
		Endpoints: []monitoring.Endpoint{endpoint("/metrics"), endpoint("/metrics/resources")},
	}}
}
