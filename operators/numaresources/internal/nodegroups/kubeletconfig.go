package nodegroups

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// suffixAnnotation tells a pool's later KubeletConfigs from its first, in the names of their MachineConfigs.
const suffixAnnotation = "machineconfiguration.openshift.io/mc-name-suffix"

// kubeletSettings returns what an exporter falls back on when it cannot ask its own kubelet.
func (in *inputs) kubeletSettings(pool rte.Pool) (topology.Settings, error) {
	if pool.MachineConfigPool != nil {
		config := in.kubeletConfigInForce(pool.MachineConfigPool)
		if config == nil {
			return topology.Settings{}, nil
		}
		return settingsOf(config, "KubeletConfig "+config.Name)
	}
	hosted := slices.DeleteFunc(slices.Clone(in.hostedKubeletConfigs), func(c corev1.ConfigMap) bool { return c.Labels[rte.NodePoolLabel] != pool.Name })
	if len(hosted) == 0 {
		return topology.Settings{}, nil
	}
	// A NodePool has one. A second shows only while the first is being replaced.
	newest := slices.MaxFunc(hosted, func(a, b corev1.ConfigMap) int { return byAge(&a, &b) })
	source := fmt.Sprintf("ConfigMap %s/%s", newest.Namespace, newest.Name)
	var config mcfgv1.KubeletConfig
	if err := yaml.Unmarshal([]byte(newest.Data["config"]), &config); err != nil {
		return topology.Settings{}, fmt.Errorf("%s: key config is not a KubeletConfig: %w", source, err)
	}
	return settingsOf(&config, source)
}

func byAge(a, b metav1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}

func settingsOf(config *mcfgv1.KubeletConfig, source string) (topology.Settings, error) {
	var settings topology.Settings
	if config.Spec.KubeletConfig == nil {
		return settings, nil
	}
	err := json.Unmarshal(config.Spec.KubeletConfig.Raw, &settings)
	if err = cmp.Or(err, settings.Validate()); err != nil {
		return topology.Settings{}, fmt.Errorf("%s: spec.kubeletConfig: %w", source, err)
	}
	return settings, nil
}

// kubeletConfigInForce returns the KubeletConfig that the pool's kubelets run, or failing that are about to.
//
// KubeletConfigs are not merged. Each becomes a MachineConfig with a whole kubelet.conf, and the last of
// those wins: the worker pool's come first, which a custom pool inherits, then the pool's own, each by name.
func (in *inputs) kubeletConfigInForce(pool *mcfgv1.MachineConfigPool) *mcfgv1.KubeletConfig {
	owners := []*mcfgv1.MachineConfigPool{pool}
	worker := slices.IndexFunc(in.pools, func(p mcfgv1.MachineConfigPool) bool { return p.Name == mcp.WorkerPool })
	if worker >= 0 && pool.Name != mcp.WorkerPool && pool.Name != mcp.MasterPool {
		owners = []*mcfgv1.MachineConfigPool{&in.pools[worker], pool}
	}
	configs := slices.Clone(in.kubeletConfigs)
	slices.SortFunc(configs, func(a, b mcfgv1.KubeletConfig) int {
		return cmp.Or(cmp.Compare(a.Annotations[suffixAnnotation], b.Annotations[suffixAnnotation]), byAge(&a, &b))
	})

	var running, pending *mcfgv1.KubeletConfig
	for _, owner := range owners {
		for i := range configs {
			config := &configs[i]
			// A malformed selector selects nothing for the machine config operator either.
			if selected, _ := mcp.SelectsKubeletConfig(owner, config); !selected {
				continue
			}
			generated := "99-" + owner.Name + "-generated-kubelet"
			suffix, seen := config.Annotations[suffixAnnotation]
			if suffix != "" {
				generated += "-" + suffix
			}
			// One that was never rendered has no suffix, and must not pass for the pool's first.
			rendered := seen || slices.Contains(config.Finalizers, generated)
			if rendered && mcp.HasSource(pool.Status.Configuration, generated) {
				running = config
			} else if !wasRefused(config) {
				pending = config
			}
		}
	}
	return cmp.Or(running, pending)
}

func wasRefused(config *mcfgv1.KubeletConfig) bool {
	for _, c := range slices.Backward(config.Status.Conditions) {
		if c.Type == mcfgv1.KubeletConfigSuccess || c.Type == mcfgv1.KubeletConfigFailure {
			return c.Type == mcfgv1.KubeletConfigFailure
		}
	}
	return false
}
