// Package kubelet simulates nodes of any shape. It admits pods with the real kubelet's topology,
// CPU and memory managers, and serves what they allocated through the real podresources server.
//
// A Kubelet alone works in memory. Serve adds what an exporter reads: the podresources socket,
// a sysfs tree and /configz. A Cluster attaches any number of them to an API server.
package kubelet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/klog/v2"
	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"
	"k8s.io/kubernetes/pkg/features"
	kubeletconfig "k8s.io/kubernetes/pkg/kubelet/apis/config"
	"k8s.io/kubernetes/pkg/kubelet/cm/containermap"
	"k8s.io/kubernetes/pkg/kubelet/cm/cpumanager"
	"k8s.io/kubernetes/pkg/kubelet/cm/memorymanager"
	"k8s.io/kubernetes/pkg/kubelet/cm/topologymanager"
	podconfig "k8s.io/kubernetes/pkg/kubelet/config"
	"k8s.io/utils/cpuset"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
)

// Kubelet is one simulated node. Its methods are safe for concurrent use.
type Kubelet struct {
	config   Config
	layout   []sysfs.Zone
	stateDir string

	topology     topologymanager.Manager
	cpus         cpumanager.Manager
	memory       memorymanager.Manager
	devices      *deviceManager
	podResources podresourcesv1.PodResourcesListerServer

	// admission is held while allocations change. As in the real kubelet,
	// podresources does not wait for it, and so can show a pod half admitted.
	admission sync.Mutex
	pods      podSet
}

// The managers log every step; hundreds of nodes would drown a test's output.
var (
	quiet    = logr.Discard()
	quietCtx = klog.NewContext(context.Background(), quiet)
)

// Feature gates are shared by the whole process. This one only permits options such as align-by-socket.
var permitAlphaOptions = sync.OnceValue(func() error {
	return utilfeature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{string(features.CPUManagerPolicyAlphaOptions): true})
})

// New starts the managers of a node. It fails on settings that a real kubelet refuses. Call Close after use.
func New(config Config) (*Kubelet, error) {
	if err := permitAlphaOptions(); err != nil {
		return nil, err
	}
	config.Settings = config.Settings.WithDefaults()
	if config.Settings.FeatureGates.PodLevelResourceManagers != utilfeature.DefaultFeatureGate.Enabled(features.PodLevelResourceManagers) {
		return nil, errors.New("the gate PodLevelResourceManagers must be as the process has it: all simulated kubelets share it")
	}
	// The managers sync a checkpoint at every change, which is slow anywhere but in memory.
	dir, err := os.MkdirTemp("/dev/shm", "nodeworks-kubelet-")
	if err != nil {
		if dir, err = os.MkdirTemp("", "nodeworks-kubelet-"); err != nil {
			return nil, err
		}
	}
	k := &Kubelet{config: config, layout: config.Machine.layout(), stateDir: dir}
	if err := k.startManagers(); err != nil {
		k.Close()
		return nil, fmt.Errorf("starting the kubelet of %s: %w", config.Name, err)
	}
	k.podResources = newPodResourcesServer(k)
	return k, nil
}

func (k *Kubelet) startManagers() error {
	machine, settings := k.config.Machine.info(), k.config.Settings
	var err error
	k.topology, err = topologymanager.NewManager(quiet, machine.Topology,
		string(settings.TopologyManagerPolicy), string(settings.TopologyManagerScope), settings.TopologyManagerPolicyOptions)
	if err != nil {
		return err
	}
	// The CPU manager's reconcile loop cannot be stopped, and has no containers to look after.
	const never = 10000 * time.Hour
	k.cpus, err = cpumanager.NewManager(quiet, settings.CPUManagerPolicy, settings.CPUManagerPolicyOptions, never,
		machine, cpuset.New(k.config.ReservedCPUs...), k.reserved(), k.stateDir, k.topology)
	if err != nil {
		return err
	}
	var reservations []kubeletconfig.MemoryReservation
	for zone, size := range k.config.ReservedMemory {
		reservations = append(reservations, kubeletconfig.MemoryReservation{
			NumaNode: int32(zone),
			Limits:   corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(size, resource.BinarySI)},
		})
	}
	k.memory, err = memorymanager.NewManager(quiet, settings.MemoryManagerPolicy, machine, k.reserved(), reservations, k.stateDir, k.topology)
	if err != nil {
		return err
	}
	k.devices = &deviceManager{affinity: k.topology, pods: map[types.UID]*podDevices{}}
	k.devices.set(k.config.Machine.Devices)

	for _, provider := range []topologymanager.HintProvider{k.devices, k.cpus, k.memory} {
		k.topology.AddHintProvider(quiet, provider)
	}
	ready := podconfig.NewSourcesReady(func(sets.Set[string]) bool { return true })
	return errors.Join(
		k.cpus.Start(quietCtx, k.pods.active, ready, noRuntime{}, noRuntime{}, containermap.NewContainerMap()),
		k.memory.Start(quietCtx, k.pods.active, ready, noRuntime{}, noRuntime{}, containermap.NewContainerMap()),
	)
}

// Name returns the node's name.
func (k *Kubelet) Name() string { return k.config.Name }

// SetDevices replaces the devices, as device plugins do when they register or report ill health.
// For a node in a Cluster, call Node.SetDevices, which also tells the API server.
func (k *Kubelet) SetDevices(devices []Device) { k.devices.set(devices) }

// Close removes the managers' checkpoints.
func (k *Kubelet) Close() {
	k.admission.Lock()
	defer k.admission.Unlock()
	k.pods.clear()
	_ = os.RemoveAll(k.stateDir)
}

// noRuntime stands in for the container runtime and the status manager.
type noRuntime struct{}

func (noRuntime) UpdateContainerResources(context.Context, string, *runtimeapi.ContainerResources) error {
	return nil
}

func (noRuntime) GetPodStatus(types.UID) (corev1.PodStatus, bool) { return corev1.PodStatus{}, false }
