// Package testenv runs a real control plane on loopback for tests, benchmarks and the demo.
// No shipped binary links it.
package testenv

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Options says what a cluster starts with.
type Options struct {
	// AddToScheme teaches Cluster.Client kinds beyond the built-in ones and CustomResourceDefinition.
	AddToScheme runtime.SchemeBuilder
	// CRDFiles and CRDs are installed and served before Start returns.
	CRDFiles []string
	CRDs     []*apiextensionsv1.CustomResourceDefinition
	// APIServerFlags adds or replaces flags of kube-apiserver, named without dashes.
	APIServerFlags map[string]string
	// APIServerPath runs another build of kube-apiserver, such as an older release.
	APIServerPath string
}

// Cluster is a running etcd and kube-apiserver.
type Cluster struct {
	// Config and Client act as an administrator. Operators get a ServiceAccountConfig instead.
	Config *rest.Config
	Client client.WithWatch
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// Dir holds the cluster's files and logs. Stop removes it.
	Dir string

	env *envtest.Environment

	mu        sync.Mutex
	processes []*Process
	// routes holds, by namespace, the address that pods are given in place of the API server's.
	routes map[string]*rest.Config
}

var routeLogs = sync.OnceFunc(func() { ctrllog.SetLogger(klog.Background()) })

// Start starts a cluster. The caller must Stop it.
func Start(options Options) (*Cluster, error) {
	routeLogs()
	dir, err := os.MkdirTemp("", "nodeworks-")
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Dir: dir, routes: map[string]*rest.Config{}}
	if err := cluster.start(options); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the local cluster: %w", err), cluster.Stop())
	}
	return cluster, nil
}

func (c *Cluster) start(options Options) error {
	scheme, err := newScheme(options.AddToScheme)
	if err != nil {
		return err
	}
	controlPlane, err := c.controlPlane(options)
	if err != nil {
		return err
	}
	c.env = &envtest.Environment{
		ControlPlane:             controlPlane,
		Scheme:                   scheme,
		CRDs:                     options.CRDs,
		CRDDirectoryPaths:        options.CRDFiles,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: Patience},
		ErrorIfCRDPathMissing:    true,
		UseExistingCluster:       new(false), // whatever the environment says: tests must never reach a user's cluster
		ControlPlaneStartTimeout: Patience,
		ControlPlaneStopTimeout:  Patience,
	}
	if c.Config, err = c.env.Start(); err != nil {
		return err
	}
	return c.connect(scheme)
}

// Attach returns the cluster that a kubeconfig names, for tests that were told to use it. Stop leaves it running.
// It cannot give a UserConfig.
func Attach(kubeconfig string, kinds runtime.SchemeBuilder) (*Cluster, error) {
	routeLogs()
	scheme, schemeErr := newScheme(kinds)
	loaded, err := clientcmd.LoadFromFile(kubeconfig) // and no other place, so never the user's current context by chance
	if err := errors.Join(schemeErr, err); err != nil {
		return nil, err
	}
	cluster := &Cluster{}
	if cluster.Config, err = clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig(); err != nil {
		return nil, err
	}
	if cluster.Dir, err = os.MkdirTemp("", "nodeworks-"); err != nil {
		return nil, err
	}
	if err := errors.Join(rest.LoadTLSFiles(cluster.Config), cluster.connect(scheme)); err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return cluster, nil
}

func newScheme(kinds runtime.SchemeBuilder) (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := append(runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme), kinds...)
	return scheme, builder.AddToScheme(scheme)
}

func (c *Cluster) connect(scheme *runtime.Scheme) (err error) {
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	c.Kubeconfig, err = c.WriteKubeconfig(c.Config, "")
	return err
}

func (c *Cluster) controlPlane(options Options) (envtest.ControlPlane, error) {
	etcd := &envtest.Etcd{DataDir: filepath.Join(c.Dir, "etcd-data")}
	apiServer := &envtest.APIServer{CertDir: filepath.Join(c.Dir, "certificates")}
	for _, dir := range []string{etcd.DataDir, apiServer.CertDir} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return envtest.ControlPlane{}, err
		}
	}
	var err error
	if etcd.Path, err = c.writeTether(Asset("etcd")); err != nil {
		return envtest.ControlPlane{}, err
	}
	if apiServer.Path, err = c.writeTether(cmp.Or(options.APIServerPath, Asset("kube-apiserver"))); err != nil {
		return envtest.ControlPlane{}, err
	}
	flags := apiServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement"). // on in OpenShift
		Set("shutdown-watch-termination-grace-period", "1s").                    // else an open watch holds up Stop for a minute
		Set("service-cluster-ip-range", "10.0.0.0/16")
	for name, value := range options.APIServerFlags {
		flags.Set(name, value)
	}
	return envtest.ControlPlane{Etcd: etcd, APIServer: apiServer}, nil
}

// InstallCRDs adds the CustomResourceDefinitions in files to a running cluster and waits until they are served.
func (c *Cluster) InstallCRDs(files ...string) error {
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{Paths: files, ErrorIfPathMissing: true, MaxTime: Patience})
	return err
}

// Stop ends every process of the cluster, the last started first, and removes its files.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	processes := c.processes
	c.processes = nil
	c.mu.Unlock()
	for _, process := range slices.Backward(processes) {
		process.Kill()
	}
	var err error
	if c.env != nil {
		err = c.env.Stop()
	}
	return errors.Join(err, os.RemoveAll(c.Dir))
}
