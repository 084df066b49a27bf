package command

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	defaultsv1 "k8s.io/kubernetes/pkg/scheduler/apis/config/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

const (
	// With kube-scheduler's own defaults this would take the default scheduler's pods and Lease.
	defaultSchedulerName = "topo-aware-scheduler"
	defaultLeaseName     = "numa-scheduler-leader"

	// defaultQPS is ten times kube-scheduler's, which would hold a burst to 50 pods a second.
	defaultQPS = 500

	kubeconfigFlag = "kubeconfig"
)

func value(flags *pflag.FlagSet, name string) string { return flags.Lookup(name).Value.String() }

// installDefaults hooks into the defaulting of the configuration, which kube-scheduler loads by itself.
func installDefaults(flags *pflag.FlagSet) {
	scheme.Scheme.AddTypeDefaultingFunc(&configv1.KubeSchedulerConfiguration{}, func(object any) {
		config, ok := object.(*configv1.KubeSchedulerConfiguration)
		if !ok {
			return
		}
		if len(config.Profiles) == 0 {
			config.Profiles = []configv1.KubeSchedulerProfile{{
				Plugins: &configv1.Plugins{MultiPoint: configv1.PluginSet{Enabled: []configv1.Plugin{{Name: schedulerconfig.PluginName}}}},
			}}
		}
		if len(config.Profiles) == 1 && config.Profiles[0].SchedulerName == nil {
			config.Profiles[0].SchedulerName = new(defaultSchedulerName)
		}
		config.LeaderElection.ResourceName = cmp.Or(config.LeaderElection.ResourceName, defaultLeaseName)
		config.ClientConnection.Kubeconfig = kubeconfig(flags, config.ClientConnection.Kubeconfig)
		config.ClientConnection.QPS = cmp.Or(config.ClientConnection.QPS, defaultQPS)
		config.ClientConnection.Burst = cmp.Or(config.ClientConnection.Burst, max(1, 2*int32(config.ClientConnection.QPS)))
		defaultsv1.SetObjectDefaults_KubeSchedulerConfiguration(config)
	})
}

// kubeconfig returns the path to use, given the one in the configuration file. Empty means the pod's own identity.
func kubeconfig(flags *pflag.FlagSet, configured string) string {
	usual := clientcmd.NewDefaultClientConfigLoadingRules().GetDefaultFilename()
	if _, err := os.Stat(usual); err != nil || value(flags, "master") != "" {
		usual = ""
	}
	return cmp.Or(value(flags, kubeconfigFlag), configured, usual)
}

// connect returns the connection that kube-scheduler will use. Its metrics endpoint is made to check callers through the same.
func connect(flags *pflag.FlagSet) (*rest.Config, error) {
	path := kubeconfig(flags, "")
	if file := value(flags, "config"); file != "" {
		config, err := options.LoadConfigFromFile(klog.Background(), file)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
		path = config.ClientConnection.Kubeconfig
	}
	for _, delegated := range []string{"authentication-kubeconfig", "authorization-kubeconfig"} {
		if err := flags.Set(delegated, cmp.Or(value(flags, delegated), path)); err != nil {
			return nil, err
		}
	}
	connection, err := clientcmd.BuildConfigFromFlags(value(flags, "master"), path)
	if err != nil {
		return nil, fmt.Errorf("finding the API server: %w", err)
	}
	return connection, nil
}
