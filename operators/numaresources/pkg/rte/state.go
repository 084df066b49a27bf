package rte

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// ObjectState pairs a desired object with the one in the cluster. Apply Desired server-side, as shared/objectstate does.
type ObjectState struct {
	// Existing is nil when Error is set.
	Existing client.Object
	Desired  client.Object
	// Error is from reading Existing. NotFound means that the object is yet to be created.
	Error error
	// UpdateError says why Desired is incomplete and must not be applied.
	UpdateError error
	// Pool names the pool that the object is for. It is empty for those that all pools share.
	Pool string
}

// GeneratedDesiredManifest is what an updater works on. Only changes to DaemonSet have an effect.
type GeneratedDesiredManifest struct {
	ClusterPlatform platform.Platform
	// MachineConfigPool is nil except on OpenShift.
	MachineConfigPool *mcfgv1.MachineConfigPool
	NodeGroup         *numav1.NodeGroup
	DaemonSet         *appsv1.DaemonSet
}

// GenerateDesiredManifestUpdater finishes the DaemonSet of one pool.
type GenerateDesiredManifestUpdater func(mcpName string, gdm *GeneratedDesiredManifest) error

// SkipManifestUpdate is the updater that changes nothing.
func SkipManifestUpdate(string, *GeneratedDesiredManifest) error { return nil }

// Query says which objects FromClient reads.
type Query struct {
	Platform  platform.Platform
	Manifests Manifests
	Instance  *numav1.NUMAResourcesOperator
	Trees     []Tree
	// Namespace holds the DaemonSets.
	Namespace string
	// Nodes are optional. They are needed only to keep apart many pools that each have several node labels.
	Nodes []corev1.Node
}

// ExistingManifests is a snapshot of the exporters' objects in a cluster, with the errors of reading them.
type ExistingManifests struct {
	query Query
	reads map[identity]read
}

type identity struct {
	kind reflect.Type
	key  client.ObjectKey
}

func identify(object client.Object) identity {
	return identity{reflect.TypeOf(object).Elem(), client.ObjectKeyFromObject(object)}
}

type read struct {
	object client.Object
	err    error
}

// FromClient takes the snapshot. It only reads, and it never fails: each object's state carries its own error.
func FromClient(ctx context.Context, cluster client.Reader, query Query) *ExistingManifests {
	existing := &ExistingManifests{query: query, reads: map[identity]read{}}
	wanted := query.Manifests.AccessObjects()
	for _, pool := range existing.pools() {
		wanted = append(wanted, existing.asDaemonSetOf(pool, &appsv1.DaemonSet{}))
		if query.Platform == platform.OpenShift {
			wanted = append(wanted, existing.asMachineConfigOf(pool, &mcfgv1.MachineConfig{}))
		}
	}
	for _, object := range wanted {
		id := identify(object)
		found, _ := reflect.TypeAssert[client.Object](reflect.New(id.kind))
		if err := cluster.Get(ctx, id.key, found); err != nil {
			existing.reads[id] = read{err: err}
		} else {
			existing.reads[id] = read{object: found}
		}
	}
	return existing
}

// State returns copies of mf's AccessObjects, then a DaemonSet for each pool, confined to the pool's
// nodes and finished by updater, which may be nil.
func (em *ExistingManifests) State(mf Manifests, updater GenerateDesiredManifestUpdater) []ObjectState {
	if updater == nil {
		updater = SkipManifestUpdate
	}
	var states []ObjectState
	for _, object := range mf.AccessObjects() {
		states = append(states, em.stateOf(copyOf(object), ""))
	}
	pools := em.pools()
	for _, tree := range em.query.Trees {
		for _, pool := range tree.Pools {
			daemonSet := em.asDaemonSetOf(pool, mf.DaemonSet.DeepCopy())
			state := em.stateOf(daemonSet, pool.Name)
			placeErr := place(&daemonSet.Spec.Template.Spec, pool, pools, em.query.Nodes)
			state.UpdateError = cmp.Or(updater(pool.Name, &GeneratedDesiredManifest{
				ClusterPlatform:   em.query.Platform,
				MachineConfigPool: pool.MachineConfigPool.DeepCopy(),
				NodeGroup:         tree.NodeGroup.DeepCopy(),
				DaemonSet:         daemonSet,
			}), placeErr)
			states = append(states, state)
		}
	}
	return states
}

// MachineConfigsState returns, for each pool that selects MachineConfigs, the one that would install the
// legacy SELinux policy there. Whether a pool should have it is the caller's decision: see SELinuxPolicyFor.
func (em *ExistingManifests) MachineConfigsState(mf Manifests) []ObjectState {
	if mf.MachineConfig == nil {
		return nil
	}
	var states []ObjectState
	for _, pool := range em.pools() {
		if pool.MachineConfigPool == nil || pool.MachineConfigPool.Spec.MachineConfigSelector == nil {
			continue
		}
		config := em.asMachineConfigOf(pool, mf.MachineConfig.DeepCopy())
		if _, wasRead := em.reads[identify(config)]; wasRead {
			config.Labels = mcp.GetMachineConfigLabel(pool.MachineConfigPool)
			states = append(states, em.stateOf(config, pool.Name))
		}
	}
	return states
}

func (em *ExistingManifests) stateOf(desired client.Object, pool string) ObjectState {
	id := identify(desired)
	state := ObjectState{Desired: desired, Pool: pool}
	switch found, wasRead := em.reads[id]; {
	case !wasRead:
		state.Error = fmt.Errorf("%s %s is not among the manifests that FromClient was given", id.kind.Name(), id.key.Name)
	case found.err != nil:
		state.Error = found.err
	default:
		state.Existing = copyOf(found.object)
	}
	return state
}

func (em *ExistingManifests) pools() []Pool {
	var pools []Pool
	for _, tree := range em.query.Trees {
		pools = append(pools, tree.Pools...)
	}
	return pools
}

func (em *ExistingManifests) asDaemonSetOf(pool Pool, daemonSet *appsv1.DaemonSet) *appsv1.DaemonSet {
	daemonSet.Namespace, daemonSet.Name = em.query.Namespace, ComponentName(em.query.Instance.Name, pool.Name)
	return daemonSet
}

func (em *ExistingManifests) asMachineConfigOf(pool Pool, config *mcfgv1.MachineConfig) *mcfgv1.MachineConfig {
	config.Name = MachineConfigName(em.query.Instance.Name, pool.Name)
	return config
}

func copyOf(object client.Object) client.Object {
	copied, _ := object.DeepCopyObject().(client.Object)
	return copied
}
