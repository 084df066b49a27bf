package rte

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
)

// Tree is a node group and its pools.
type Tree struct {
	NodeGroup *numav1.NodeGroup
	Pools     []Pool
}

// Pool is a set of nodes that share one DaemonSet.
type Pool struct {
	Name string
	// Nodes picks the pool's nodes. Nil or empty picks none.
	Nodes *metav1.LabelSelector
	// MachineConfigPool is set only on OpenShift.
	MachineConfigPool *mcfgv1.MachineConfigPool
}

// PoolOf returns the Pool that a MachineConfigPool is.
func PoolOf(pool *mcfgv1.MachineConfigPool) Pool {
	return Pool{Name: pool.Name, Nodes: pool.Spec.NodeSelector, MachineConfigPool: pool}
}

// PoolSource is where a cluster's pools come from.
type PoolSource struct {
	Platform platform.Platform
	// MachineConfigPools are all that an OpenShift cluster has.
	MachineConfigPools []mcfgv1.MachineConfigPool
	// Label is, on plain Kubernetes, the node label whose value is the pool. Empty means that pools are node roles.
	Label string
}

// FindTrees checks the node groups and finds their pools. The error names each field at fault.
func FindTrees(groups []numav1.NodeGroup, source PoolSource) ([]Tree, error) {
	var (
		trees    []Tree
		problems []string
		groupOf  = map[string]int{}
	)
	for i := range groups {
		pools, err := source.poolsOf(&groups[i])
		if err = cmp.Or(err, validateSettings(&groups[i])); err != nil {
			problems = append(problems, fmt.Sprintf("spec.nodeGroups[%d]: %v", i, err))
			continue
		}
		for _, pool := range pools {
			if first, taken := groupOf[pool.Name]; taken {
				problems = append(problems, fmt.Sprintf("spec.nodeGroups[%d]: pool %s is in spec.nodeGroups[%d] too; keep it in one", i, pool.Name, first))
			}
			groupOf[pool.Name] = i
		}
		trees = append(trees, Tree{NodeGroup: &groups[i], Pools: pools})
	}
	if len(problems) > 0 {
		return nil, errors.New(strings.Join(problems, "; "))
	}
	return trees, nil
}

func validateSettings(group *numav1.NodeGroup) error {
	if len(group.Annotations) > numav1.MaxNodeGroupAnnotations {
		return fmt.Errorf("annotations has %d entries; at most %d are allowed", len(group.Annotations), numav1.MaxNodeGroupAnnotations)
	}
	if _, err := group.DefaultedConfig().InfoRefreshPeriod.Parse(); err != nil {
		return fmt.Errorf("config.infoRefreshPeriod: %w", err)
	}
	return nil
}

func (s PoolSource) poolsOf(group *numav1.NodeGroup) ([]Pool, error) {
	switch selector := group.MachineConfigPoolSelector; {
	case (selector == nil) == (group.PoolName == nil):
		return nil, errors.New("set exactly one of machineConfigPoolSelector and poolName")
	case selector != nil:
		return s.selected(selector)
	default:
		pool, err := s.named(*group.PoolName)
		return []Pool{pool}, err
	}
}

func (s PoolSource) selected(by *metav1.LabelSelector) ([]Pool, error) {
	if s.Platform != platform.OpenShift {
		return nil, fmt.Errorf("machineConfigPoolSelector needs OpenShift, and the platform is %s; use poolName", s.Platform)
	}
	selector, err := metav1.LabelSelectorAsSelector(by)
	if err != nil {
		return nil, fmt.Errorf("machineConfigPoolSelector: %w", err)
	}
	var pools []Pool
	for i := range s.MachineConfigPools {
		if pool := &s.MachineConfigPools[i]; selector.Matches(labels.Set(pool.Labels)) {
			pools = append(pools, PoolOf(pool))
		}
	}
	if len(pools) == 0 {
		return nil, fmt.Errorf("machineConfigPoolSelector %q matches the labels of no MachineConfigPool", selector)
	}
	slices.SortFunc(pools, func(a, b Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools, nil
}

func (s PoolSource) named(name string) (Pool, error) {
	if name == "" {
		return Pool{}, errors.New("poolName is empty")
	}
	if s.Platform == platform.OpenShift {
		i := slices.IndexFunc(s.MachineConfigPools, func(pool mcfgv1.MachineConfigPool) bool { return pool.Name == name })
		if i < 0 {
			return Pool{}, fmt.Errorf("poolName: there is no MachineConfigPool %q", name)
		}
		return PoolOf(&s.MachineConfigPools[i]), nil
	}
	if problems := validation.IsValidLabelValue(name); len(problems) > 0 {
		return Pool{}, fmt.Errorf("poolName %q cannot be part of a node label: %s", name, problems[0])
	}
	nodes := &metav1.LabelSelector{}
	switch {
	case s.Platform == platform.HyperShift:
		nodes.MatchLabels = map[string]string{NodePoolLabel: name}
	case s.Label != "":
		nodes.MatchLabels = map[string]string{s.Label: name}
	default: // A role's value is "" on some distributions and "true" on others.
		nodes.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "node-role.kubernetes.io/" + name, Operator: metav1.LabelSelectorOpExists}}
	}
	return Pool{Name: name, Nodes: nodes}, nil
}
