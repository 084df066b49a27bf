package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

const (
	emulatedVersionFlag = "emulated-version"
	featureGatesFlag    = "feature-gates"
)

// oldestEmulated is as far back as kube-scheduler can emulate. It is also the first release to serve resource.k8s.io/v1.
var oldestEmulated = utilversion.MajorMinor(1, 34)

// draGates make a scheduler that emulates oldestEmulated wait for resource.k8s.io/v1, or depend on one that does.
var draGates = []string{
	"DynamicResourceAllocation",
	"DRAAdminAccess",
	"DRAPrioritizedList",
	"DRAResourceClaimDeviceStatus",
	"DRASchedulerFilterTimeout",
	"KubeletPodResourcesDynamicResources",
}

// fitToServer sets flags so that the scheduler uses no API that the server lacks. It would wait for that API for ever.
func fitToServer(ctx context.Context, connection *rest.Config, flags *pflag.FlagSet) error {
	info, err := serverVersion(ctx, connection)
	if err != nil {
		return fmt.Errorf("asking %s for its version: %w", connection.Host, err)
	}
	return fitToVersion(info, flags)
}

func serverVersion(ctx context.Context, connection *rest.Config) (info *version.Info, err error) {
	const patience, pause = time.Minute, 2 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(connection)
	if err != nil {
		return nil, err
	}
	// The last error says more than that time ran out.
	_ = wait.PollUntilContextTimeout(ctx, pause, patience, true, func(context.Context) (bool, error) {
		if info, err = client.ServerVersion(); err != nil {
			klog.FromContext(ctx).Error(err, "Waiting for the API server")
		}
		return err == nil, nil
	})
	return info, err
}

// fitToVersion leaves alone what the user has set.
func fitToVersion(info *version.Info, flags *pflag.FlagSet) error {
	served := info.GitVersion
	if info.EmulationMinor != "" {
		served = info.EmulationMajor + "." + strings.TrimSuffix(info.EmulationMinor, "+")
	}
	if err := schedulerconfig.CheckServerVersion(served); err != nil {
		return err
	}
	full := utilversion.MustParseGeneric(served)
	server := utilversion.MajorMinor(full.Major(), full.Minor())
	if flags.Changed(emulatedVersionFlag) || server.AtLeast(compatibility.DefaultBuildEffectiveVersion().EmulationVersion()) {
		return nil
	}
	if server.AtLeast(oldestEmulated) {
		return flags.Set(emulatedVersionFlag, server.String())
	}
	for _, gate := range draGates {
		if !strings.Contains(value(flags, featureGatesFlag), gate+"=") {
			if err := flags.Set(featureGatesFlag, gate+"=false"); err != nil {
				return err
			}
		}
	}
	return flags.Set(emulatedVersionFlag, oldestEmulated.String())
}
