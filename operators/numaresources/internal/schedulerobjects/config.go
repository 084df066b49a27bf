package schedulerobjects

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"sigs.k8s.io/yaml"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

const configFile = "config.yaml"

// configuration is the part of a KubeSchedulerConfiguration that we set. The full type would also
// write out its zero values, and with them fields that an older scheduler refuses.
type configuration struct {
	metav1.TypeMeta `json:",inline"`
	LeaderElection  leaderElection `json:"leaderElection"`
	Profiles        []profile      `json:"profiles"`
}

type leaderElection struct {
	LeaderElect       bool   `json:"leaderElect"`
	ResourceNamespace string `json:"resourceNamespace"`
	ResourceName      string `json:"resourceName"`
}

type profile struct {
	SchedulerName string         `json:"schedulerName"`
	Plugins       plugins        `json:"plugins"`
	PluginConfig  []pluginConfig `json:"pluginConfig"`
}

type plugins struct {
	MultiPoint configv1.PluginSet `json:"multiPoint"`
}

type pluginConfig struct {
	Name string               `json:"name"`
	Args schedulerconfig.Args `json:"args"`
}

func configMap(in Input) (*corev1.ConfigMap, error) {
	enabled := configv1.PluginSet{Enabled: []configv1.Plugin{{Name: schedulerconfig.PluginName}}}
	if in.ForeignImage {
		// The stock operator runs its scheduler without this plugin, and a takeover must not change that.
		enabled.Disabled = []configv1.Plugin{{Name: "DynamicResources"}}
	}
	text, err := yaml.Marshal(configuration{
		APIVersion: configv1.SchemeGroupVersion.String(), Kind: "KubeSchedulerConfiguration",
		// Even one replica is two during a rollout.
		LeaderElection: leaderElection{LeaderElect: true, ResourceNamespace: in.Namespace, ResourceName: LeaseName},
		Profiles: []profile{{
			SchedulerName: in.SchedulerName(),
			Plugins:       plugins{MultiPoint: enabled},
			PluginConfig:  []pluginConfig{{Name: schedulerconfig.PluginName, Args: pluginArgs(in)}},
		}},
	})
	if err != nil {
		return nil, fmt.Errorf("encoding the scheduler's configuration: %w", err)
	}
	return &corev1.ConfigMap{
		Namespace: in.Namespace, Name: "topo-aware-scheduler-config",
		Data: map[string]string{configFile: string(text)},
	}, nil
}

func pluginArgs(in Input) schedulerconfig.Args {
	scoring := cmp.Or(in.Spec.ScoringStrategy, &numav1.ScoringStrategy{})
	args := schedulerconfig.Args{
		APIVersion: configv1.SchemeGroupVersion.String(), Kind: schedulerconfig.ArgsKind,
		ScoringStrategy:          &schedulerconfig.ScoringStrategy{Type: schedulerconfig.ScoringType(cmp.Or(scoring.Type, numav1.LeastAllocated))},
		CacheResyncPeriodSeconds: new(int64(in.ResyncPeriod / time.Second)),
		Cache:                    &schedulerconfig.Cache{ResyncMethod: "Autodetect", ForeignPodsDetect: "OnlyExclusiveResources", InformerMode: string(in.Informer())},
	}
	for _, resource := range scoring.Resources {
		args.ScoringStrategy.Resources = append(args.ScoringStrategy.Resources, configv1.ResourceSpec{Name: resource.Name, Weight: max(resource.Weight, 1)})
	}
	if in.Spec.CacheResyncDetection == numav1.CacheResyncDetectionAggressive {
		args.Cache.ForeignPodsDetect = "All"
	}
	if in.Spec.PreemptionMode == numav1.Enabled { // Older stock schedulers refuse the field.
		args.PreemptionMode = schedulerconfig.PreemptionEnabled
	}
	return args
}
