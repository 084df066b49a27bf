package mco

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

const (
	suffixAnnotation = "machineconfiguration.openshift.io/mc-name-suffix"
	maxSuffix        = 9
)

// errNoPool has the real operator's text, by which clients recognise it.
var errNoPool = errors.New("could not find any MachineConfigPool set for KubeletConfig")

var refusedSettings = []string{"cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "failSwapOn"}

// syncKubeletConfig acts once for each generation, as the real operator does. It does not react to pools, but retries while it finds none.
func (s *Simulator) syncKubeletConfig(ctx context.Context, now *world, config *mcfgv1.KubeletConfig) error {
	if config.DeletionTimestamp != nil {
		return s.finalize(ctx, config)
	}
	pools := slices.DeleteFunc(slices.Clone(now.pools.Items), func(pool mcfgv1.MachineConfigPool) bool { return !selects(config, &pool) })
	if conditions := config.Status.Conditions; config.Status.ObservedGeneration == config.Generation && len(conditions) > 0 {
		if !strings.Contains(conditions[len(conditions)-1].Message, errNoPool.Error()) || len(pools) == 0 || !s.isDue(task{retrying, config.Name}, 4*s.options.Delay) {
			return nil
		}
	}

	files, refusal := kubeletFiles(config)
	if refusal == nil && len(pools) == 0 {
		refusal = errNoPool
	}
	var suffix string
	if refusal == nil {
		suffix, refusal = suffixFor(now, config, &pools[0])
	}
	if refusal == nil {
		if err := s.generate(ctx, config, pools, suffix, files); err != nil {
			return err
		}
	}

	accepted := mcfgv1.KubeletConfigCondition{Type: "Accepted", Status: corev1.ConditionTrue, Message: "Success", LastTransitionTime: metav1.Now()}
	outcome := mcfgv1.KubeletConfigSuccess
	if refusal != nil {
		accepted.Status, accepted.Message, outcome = corev1.ConditionFalse, "Error: "+refusal.Error(), mcfgv1.KubeletConfigFailure
	}
	legacy := accepted
	legacy.Type = outcome
	config.Status = mcfgv1.KubeletConfigStatus{ObservedGeneration: config.Generation, Conditions: []mcfgv1.KubeletConfigCondition{accepted, legacy}}
	return s.client.Status().Update(ctx, config)
}

func selects(config *mcfgv1.KubeletConfig, pool *mcfgv1.MachineConfigPool) bool {
	selected, _ := mcp.SelectsKubeletConfig(pool, config)
	return selected
}

func kubeletFiles(config *mcfgv1.KubeletConfig) (map[string]string, error) {
	files := map[string]string{kubeletFile: "{}"}
	if level := config.Spec.LogLevel; level != nil {
		files[logLevelFile] = fmt.Sprintf("KUBELET_LOG_LEVEL=%d", *level)
	}
	if config.Spec.KubeletConfig == nil {
		return files, nil
	}
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(config.Spec.KubeletConfig.Raw, &settings); err != nil {
		return nil, err
	}
	for _, key := range refusedSettings {
		if settings[key] != nil {
			return nil, fmt.Errorf("%s may not be set", key)
		}
	}
	files[kubeletFile] = string(config.Spec.KubeletConfig.Raw)
	return files, nil
}

// suffixFor numbers a pool's KubeletConfigs in order of arrival, so that the last one wins. The first has no number.
func suffixFor(now *world, config *mcfgv1.KubeletConfig, pool *mcfgv1.MachineConfigPool) (string, error) {
	if suffix, found := config.Annotations[suffixAnnotation]; found {
		return suffix, nil
	}
	next := 0
	for i := range now.kubeletConfigs.Items {
		other := &now.kubeletConfigs.Items[i]
		if suffix, found := other.Annotations[suffixAnnotation]; found && selects(other, pool) {
			number, _ := strconv.Atoi(suffix)
			next = max(next, number+1)
		}
	}
	switch {
	case next == 0:
		return "", nil
	case next > maxSuffix:
		return "", fmt.Errorf("pool %s has ten KubeletConfigs already", pool.Name)
	default:
		return strconv.Itoa(next), nil
	}
}

func (s *Simulator) generate(ctx context.Context, config *mcfgv1.KubeletConfig, pools []mcfgv1.MachineConfigPool, suffix string, files map[string]string) error {
	metav1.SetMetaDataAnnotation(&config.ObjectMeta, suffixAnnotation, suffix)
	var generated []*mcfgv1.MachineConfig
	for _, pool := range pools {
		one := generatedConfig(strings.TrimSuffix("99-"+pool.Name+"-generated-kubelet-"+suffix, "-"), pool.Name, files)
		one.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(config, mcfgv1.GroupVersion.WithKind("KubeletConfig"))}
		controllerutil.AddFinalizer(config, one.Name)
		generated = append(generated, one)
	}
	// This write is locked, so what follows is never done for an outdated spec.
	if err := s.client.Update(ctx, config); err != nil {
		return err
	}
	for _, one := range generated {
		var existing mcfgv1.MachineConfig
		err := client.IgnoreNotFound(s.live.Get(ctx, client.ObjectKeyFromObject(one), &existing))
		if one.ResourceVersion = existing.ResourceVersion; err == nil && one.ResourceVersion == "" {
			err = s.client.Create(ctx, one)
		} else if err == nil && !equality.Semantic.DeepEqual(existing.Spec, one.Spec) {
			err = s.client.Update(ctx, one)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Simulator) finalize(ctx context.Context, config *mcfgv1.KubeletConfig) error {
	for _, name := range slices.Clone(config.Finalizers) {
		if !strings.Contains(name, "-generated-kubelet") {
			continue
		}
		var generated mcfgv1.MachineConfig
		err := s.live.Get(ctx, client.ObjectKey{Name: name}, &generated)
		if err == nil && metav1.IsControlledBy(&generated, config) {
			err = s.client.Delete(ctx, &generated)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		controllerutil.RemoveFinalizer(config, name)
		if err := s.client.Update(ctx, config); err != nil {
			return err
		}
	}
	return nil
}
