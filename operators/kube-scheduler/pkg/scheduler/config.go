package scheduler

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

// KubeSchedulerConfigKey is the ConfigMap key of the configuration file.
const KubeSchedulerConfigKey = "config.json"

// Config is what varies in a scheduler's configuration file.
type Config struct {
	// Profiles are the scheduler names served. An empty or unknown preset counts as LowNodeUtilization.
	Profiles []v1alpha1.Profile
	// LeaseNamespace is where in the hosted cluster the Lease kube-scheduler is. Empty means
	// kube-system, where HyperShift's scheduler has its own.
	LeaseNamespace string
	// QPS and Burst limit requests. Zero means 50, and twice QPS.
	QPS, Burst int32
	// DisableProfiling is a setting of the file because the scheduler ignores --profiling beside --config.
	DisableProfiling bool
}

// configFile is the part of KubeSchedulerConfiguration that is set here. Kubernetes' own type writes
// out every extension point it knows, and an older scheduler exits on the ones it does not.
type configFile struct {
	metav1.TypeMeta  `json:",inline"`
	LeaderElection   leaderElection   `json:"leaderElection"`
	ClientConnection clientConnection `json:"clientConnection"`
	EnableProfiling  *bool            `json:"enableProfiling,omitempty"`
	Profiles         []profile        `json:"profiles,omitempty"`
}

type leaderElection struct {
	LeaderElect       bool            `json:"leaderElect"`
	LeaseDuration     metav1.Duration `json:"leaseDuration"`
	RenewDeadline     metav1.Duration `json:"renewDeadline"`
	RetryPeriod       metav1.Duration `json:"retryPeriod"`
	ResourceNamespace string          `json:"resourceNamespace,omitempty"`
}

type clientConnection struct {
	Kubeconfig string `json:"kubeconfig"`
	QPS        int32  `json:"qps,omitempty"`
	Burst      int32  `json:"burst,omitempty"`
}

// ReconcileConfig writes the configuration of a default scheduler with one of OpenShift's profiles.
func ReconcileConfig(configMap *corev1.ConfigMap, owner OwnerRef, profile configv1.SchedulerProfile) error {
	return defaultConfig(profile).ApplyTo(configMap, owner)
}

func defaultConfig(profile configv1.SchedulerProfile) Config {
	return Config{Profiles: []v1alpha1.Profile{{Name: corev1.DefaultSchedulerName, Preset: v1alpha1.Preset(profile)}}}
}

// ApplyTo sets a ConfigMap's owner and its key KubeSchedulerConfigKey. Other keys stay.
func (c Config) ApplyTo(configMap *corev1.ConfigMap, owner OwnerRef) error {
	file := configFile{
		APIVersion: schedulerv1.SchemeGroupVersion.String(), Kind: "KubeSchedulerConfiguration",
		// HyperShift's times, which a scheduler on the same Lease must share.
		LeaderElection: leaderElection{
			LeaderElect:       true,
			LeaseDuration:     metav1.Duration{Duration: 137 * time.Second},
			RenewDeadline:     metav1.Duration{Duration: 107 * time.Second},
			RetryPeriod:       metav1.Duration{Duration: 26 * time.Second},
			ResourceNamespace: c.LeaseNamespace,
		},
		ClientConnection: clientConnection{Kubeconfig: path.Join(kubeconfigDir, KubeconfigKey), QPS: c.QPS, Burst: cmp.Or(c.Burst, 2*c.QPS)},
		Profiles:         renderProfiles(c.Profiles),
	}
	if c.DisableProfiling {
		file.EnableProfiling = new(false)
	}
	encoded, err := json.Marshal(file)
	if err != nil {
		return fmt.Errorf("encoding the scheduler's configuration: %w", err)
	}
	owner.ApplyTo(configMap)
	if configMap.Data == nil {
		configMap.Data = map[string]string{}
	}
	configMap.Data[KubeSchedulerConfigKey] = string(encoded)
	return nil
}
