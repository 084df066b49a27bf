package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	// ErrNoPool means that no pool answers to a look-up.
	ErrNoPool = errors.New("no MachineConfigPool")
	// ErrAmbiguous means that several pools answer to a look-up equally well.
	ErrAmbiguous = errors.New("several MachineConfigPools")
)

// FindMCPByMCLabel returns the pool whose config selector asks for the label value, under any key.
// Custom pools also select worker's configs, so of several it takes the pool that has the value
// as its name, or else the one that asks for the fewest other values.
func FindMCPByMCLabel(ctx context.Context, cluster client.Reader, value string) (*mcfgv1.MachineConfigPool, error) {
	pools, err := listPools(ctx, cluster)
	if err != nil {
		return nil, err
	}
	byBreadth := map[int][]string{}
	for i := range pools {
		values := requiredValues(pools[i].Spec.MachineConfigSelector)
		if !values.Has(value) {
			continue
		}
		if pools[i].Name == value {
			return &pools[i], nil
		}
		byBreadth[values.Len()] = append(byBreadth[values.Len()], pools[i].Name)
	}
	if len(byBreadth) == 0 {
		return nil, fmt.Errorf("%w selects MachineConfigs by the label value %q", ErrNoPool, value)
	}
	narrowest := byBreadth[slices.Min(slices.Collect(maps.Keys(byBreadth)))]
	if len(narrowest) > 1 {
		return nil, fmt.Errorf("%w select MachineConfigs by the label value %q: %s", ErrAmbiguous, value, strings.Join(narrowest, ", "))
	}
	return poolNamed(pools, narrowest[0]), nil
}

// FindNodeSelectorByMCLabel returns the whole node selector of that pool as kubectl's -l takes it, with its terms sorted.
func FindNodeSelectorByMCLabel(ctx context.Context, cluster client.Reader, value string) (string, error) {
	pool, err := FindMCPByMCLabel(ctx, cluster, value)
	if err != nil {
		return "", err
	}
	selector, err := NodeSelector(pool)
	if err != nil {
		return "", err
	}
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		return "", fmt.Errorf("MachineConfigPool %s has no node selector", pool.Name)
	}
	terms := make([]string, len(requirements))
	for i := range requirements {
		terms[i] = requirements[i].String()
	}
	slices.Sort(terms)
	return strings.Join(terms, ","), nil
}

func requiredValues(selector *metav1.LabelSelector) sets.Set[string] {
	if selector == nil {
		return nil
	}
	values := sets.New(slices.Collect(maps.Values(selector.MatchLabels))...)
	for _, expression := range selector.MatchExpressions {
		if expression.Operator == metav1.LabelSelectorOpIn {
			values.Insert(expression.Values...)
		}
	}
	return values
}

// listPools returns one snapshot, in order of name.
func listPools(ctx context.Context, cluster client.Reader) ([]mcfgv1.MachineConfigPool, error) {
	var pools mcfgv1.MachineConfigPoolList
	if err := cluster.List(ctx, &pools); err != nil {
		return nil, fmt.Errorf("listing MachineConfigPools: %w", err)
	}
	slices.SortFunc(pools.Items, func(a, b mcfgv1.MachineConfigPool) int { return strings.Compare(a.Name, b.Name) })
	return pools.Items, nil
}

func poolNamed(pools []mcfgv1.MachineConfigPool, name string) *mcfgv1.MachineConfigPool {
	if i := slices.IndexFunc(pools, func(pool mcfgv1.MachineConfigPool) bool { return pool.Name == name }); i >= 0 {
		return &pools[i]
	}
	return nil
}
