// Package nodegroups is the controller of NUMAResourcesOperator: it runs an exporter on each node of each node group.
package nodegroups

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

const kind = "NUMAResourcesOperator"

// Planner decides what a NUMAResourcesOperator asks for. It only reads.
type Planner struct {
	operand.Environment
	// Exporter holds the operator's settings. The planner adds the cluster's and the resource's.
	Exporter rte.Exporter
	// AllowImageSpec lets spec.imageSpec replace the exporter's image.
	AllowImageSpec bool
	// PoolLabel is rte.PoolSource's Label.
	PoolLabel string
}

// Plan is the result.
type Plan struct {
	namespace string
	nodes     []corev1.Node
	// crd is nil if the cluster defines NodeResourceTopology itself.
	crd    *apiextensionsv1.CustomResourceDefinition
	shared []client.Object
	pools  []*poolPlan
	// withdrawn are MachineConfigs to delete, and retained those that only a user may.
	withdrawn []*mcfgv1.MachineConfig
	retained  []string
	// tolerated is a fault that stops nothing, and is reported once all else is done.
	tolerated error
}

// poolPlan is the part of a plan that can fail or wait without holding up other pools.
type poolPlan struct {
	rte.Pool
	group     *numav1.NodeGroup
	daemonSet *appsv1.DaemonSet
	configMap *corev1.ConfigMap
	// machineConfig is set if the pool is to have the legacy SELinux policy and may be changed now.
	machineConfig *mcfgv1.MachineConfig
	// policyPending holds back the DaemonSet, whose pods could not start yet.
	policyPending bool
	// wait says what the MachineConfigPool has yet to do.
	wait string
	// problem leaves all of the pool's objects as they are.
	problem error
}

// Plan returns an error if nothing at all may be written.
func (p Planner) Plan(ctx context.Context, instance *numav1.NUMAResourcesOperator) (*Plan, error) {
	if err := p.validate(instance); err != nil {
		return nil, err
	}
	in, err := p.read(ctx, instance)
	if err != nil {
		return nil, err
	}
	trees, err := rte.FindTrees(instance.Spec.NodeGroups, rte.PoolSource{Platform: p.Platform, MachineConfigPools: in.pools, Label: p.PoolLabel})
	if err != nil {
		return nil, condition.Refuse(numav1.ReasonInvalidNodeGroups, "%v", err)
	}
	manifests, err := rte.NewManifests(p.Platform, in.namespace)
	if err != nil {
		return nil, err
	}
	plan := &Plan{namespace: in.namespace, nodes: in.nodes, tolerated: onePoolEach(instance, trees)}
	if !numav1.ClusterDefinesTopologyAPI.In(instance.Annotations) {
		if plan.crd, err = rte.TopologyCRD(); err != nil {
			return nil, err
		}
	}
	for _, tree := range trees {
		for _, pool := range tree.Pools {
			plan.pools = append(plan.pools, &poolPlan{Pool: pool, group: tree.NodeGroup})
		}
	}

	existing := rte.FromClient(ctx, p.Cluster, rte.Query{
		Platform: p.Platform, Manifests: manifests, Instance: instance, Trees: trees, Namespace: in.namespace, Nodes: in.nodes,
	})
	plan.addWorkloads(existing.State(manifests, p.exporterFor(instance, in.cluster).Update))
	plan.shared = append(plan.shared, manifests.NetworkObjects()...)
	for _, pool := range plan.pools {
		pool.configMap, err = in.configMapFor(instance, pool)
		pool.problem = cmp.Or(pool.problem, err)
	}
	if p.Platform == platform.OpenShift {
		plan.addLegacyPolicy(instance, in, existing.MachineConfigsState(manifests))
	}
	operand.Own(instance, kind, plan.shared...)
	for _, pool := range plan.pools {
		operand.Own(instance, kind, pool.objects()...)
	}
	return plan, nil
}

func (p Planner) validate(instance *numav1.NUMAResourcesOperator) error {
	if instance.Name != numav1.OperatorName {
		return condition.Refuse(numav1.ReasonIncorrectOperatorName, "metadata.name is %q; only %s is served", instance.Name, numav1.OperatorName)
	}
	if instance.Spec.ExporterImage != "" && !p.AllowImageSpec {
		return condition.Refuse(numav1.ReasonCustomUserImage,
			"spec.imageSpec is deprecated; remove it, or run the operator with EXPORTER_IMAGE_RESTRICTION=false")
	}
	return validatePodExcludes(instance.Spec.PodExcludes)
}

func (p Planner) exporterFor(instance *numav1.NUMAResourcesOperator, cluster platform.Info) rte.Exporter {
	exporter := p.Exporter
	exporter.Cluster, exporter.LogLevel = cluster, instance.Spec.LogLevel
	if image := instance.Spec.ExporterImage; image != "" && image != exporter.Image {
		exporter.Image, exporter.PullPolicy, exporter.ForeignImage = image, "", true
	}
	return exporter
}

func onePoolEach(instance *numav1.NUMAResourcesOperator, trees []rte.Tree) error {
	allowed := numav1.MultiplePoolsPerGroup
	i := slices.IndexFunc(trees, func(tree rte.Tree) bool { return len(tree.Pools) > 1 })
	if i < 0 || allowed.In(instance.Annotations) {
		return nil
	}
	return condition.Refuse(numav1.ReasonInvalidNodeGroups,
		"spec.nodeGroups[%d]: machineConfigPoolSelector matches %d pools, and all have exporters; give each pool its own group, or annotate this object with %s=%s",
		i, len(trees[i].Pools), allowed.Key, allowed.Value)
}

func (p *Plan) pool(name string) *poolPlan {
	if i := slices.IndexFunc(p.pools, func(pool *poolPlan) bool { return pool.Name == name }); i >= 0 {
		return p.pools[i]
	}
	return nil
}

func (p *Plan) addWorkloads(states []rte.ObjectState) {
	for _, state := range states {
		daemonSet, isDaemonSet := state.Desired.(*appsv1.DaemonSet)
		if !isDaemonSet {
			p.shared = append(p.shared, state.Desired)
			continue
		}
		pool := p.pool(state.Pool)
		pool.daemonSet = daemonSet
		if state.UpdateError != nil {
			pool.problem = condition.Refuse(numav1.ReasonInvalidNodeGroups, "%v", state.UpdateError)
		}
	}
}

// objects returns all that the pool is to have, in the order to apply it.
func (p *poolPlan) objects() []client.Object {
	switch {
	case p.problem != nil:
		return nil
	case p.machineConfig != nil:
		return []client.Object{p.machineConfig, p.configMap, p.daemonSet}
	default:
		return []client.Object{p.configMap, p.daemonSet}
	}
}

// Objects returns all that the operator would come to write, or the first pool's problem.
func (p *Plan) Objects() ([]client.Object, error) {
	var objects []client.Object
	if p.crd != nil {
		objects = append(objects, p.crd)
	}
	objects = append(objects, p.shared...)
	for _, pool := range p.pools {
		if pool.problem != nil {
			return nil, fmt.Errorf("pool %s: %w", pool.Name, pool.problem)
		}
		objects = append(objects, pool.objects()...)
	}
	return objects, nil
}
