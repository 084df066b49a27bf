package mco

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// render merges the pool's configs and points its spec at the result.
func (s *Simulator) render(ctx context.Context, now *world, pool *mcfgv1.MachineConfigPool) error {
	rendered, target, failure := s.merge(now, pool)
	before := pool.DeepCopy()
	if failure != nil {
		setCondition(&pool.Status, mcfgv1.MachineConfigPoolRenderDegraded, true, fmt.Sprintf("pool %s cannot be rendered: %v", pool.Name, failure))
	} else {
		setCondition(&pool.Status, mcfgv1.MachineConfigPoolRenderDegraded, false, "")
	}
	moved := failure == nil && !equality.Semantic.DeepEqual(pool.Spec.Configuration, target)
	if !moved && equality.Semantic.DeepEqual(before.Status, pool.Status) || !s.isDue(task{rendering, pool.Name}, s.options.Delay) {
		return nil
	}
	if !moved {
		return s.client.Status().Update(ctx, pool)
	}
	if err := s.client.Create(ctx, rendered); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	pool.Spec.Configuration = target
	return s.client.Update(ctx, pool)
}

func (s *Simulator) merge(now *world, pool *mcfgv1.MachineConfigPool) (*mcfgv1.MachineConfig, mcfgv1.MachineConfigPoolStatusConfiguration, error) {
	var target mcfgv1.MachineConfigPoolStatusConfiguration
	selector, err := mcp.ConfigSelector(pool)
	if err != nil {
		return nil, target, err
	}
	sources := slices.DeleteFunc(slices.Clone(now.configs.Items), func(config mcfgv1.MachineConfig) bool {
		return len(config.Labels) == 0 || !selector.Matches(labels.Set(config.Labels))
	})
	if len(sources) == 0 {
		return nil, target, errors.New("it selects no MachineConfig")
	}
	slices.SortFunc(sources, func(a, b mcfgv1.MachineConfig) int {
		return cmp.Or(s.mergeRank(&a)-s.mergeRank(&b), strings.Compare(a.Name, b.Name))
	})

	rendered := &mcfgv1.MachineConfig{}
	var merged ignition
	for _, source := range sources {
		parsed, err := parseIgnition(&source)
		if err != nil {
			return nil, target, err
		}
		merged.merge(parsed)
		spec := &rendered.Spec
		spec.KernelArguments = append(spec.KernelArguments, source.Spec.KernelArguments...)
		spec.Extensions = append(spec.Extensions, source.Spec.Extensions...)
		spec.KernelType = cmp.Or(source.Spec.KernelType, spec.KernelType)
		spec.OSImageURL = cmp.Or(source.Spec.OSImageURL, spec.OSImageURL)
		spec.FIPS = spec.FIPS || source.Spec.FIPS
		target.Source = append(target.Source, corev1.ObjectReference{APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfig", Name: source.Name})
	}
	rendered.Spec.Config = merged.raw()
	content, err := json.Marshal(rendered.Spec)
	sum := sha256.Sum256(content)
	rendered.Name = fmt.Sprintf("rendered-%s-%x", pool.Name, sum[:16])
	rendered.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pool, mcfgv1.GroupVersion.WithKind("MachineConfigPool"))}
	target.Name = rendered.Name
	return rendered, target, err
}

func (s *Simulator) mergeRank(config *mcfgv1.MachineConfig) int {
	if !s.options.MergeByNameAlone && config.Labels[mcp.MachineConfigLabelKey] == mcp.WorkerPool {
		return 0
	}
	return 1
}

// collectGarbage does kube-controller-manager's part, which most tests run without:
// it deletes the MachineConfigs whose pool or KubeletConfig is gone.
func (s *Simulator) collectGarbage(ctx context.Context, now *world) error {
	owners := sets.New[types.UID]()
	for i := range now.pools.Items {
		owners.Insert(now.pools.Items[i].UID)
	}
	for i := range now.kubeletConfigs.Items {
		owners.Insert(now.kubeletConfigs.Items[i].UID)
	}
	var errs []error
	for i := range now.configs.Items {
		config := &now.configs.Items[i]
		if owner := metav1.GetControllerOfNoCopy(config); owner != nil && owner.APIVersion == mcfgv1.GroupVersion.String() && !owners.Has(owner.UID) {
			errs = append(errs, s.client.Delete(ctx, config, client.Preconditions{ResourceVersion: &config.ResourceVersion}))
		}
	}
	return errors.Join(errs...)
}
