// Package site is the cluster that the suite runs on: the local one, whose pods are processes, or a real one.
package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// Local names the local cluster in place of a kubeconfig.
const Local = "local"

// Options say where the suite runs, and on which images.
type Options struct {
	// Cluster is Local, or the path of a kubeconfig.
	Cluster string
	// OLM is a folder with the programs olm, catalog and opm, to run on the local cluster.
	OLM string
	// Operators are installed at Version, and upgraded to NextVersion.
	Registry, Version, NextVersion string
	// Logs is the folder that gets every pod's log when a spec fails.
	Logs  string
	Kinds runtime.SchemeBuilder
	// APIServerFlags are for the local cluster.
	APIServerFlags map[string]string
}

// Site is an open cluster.
type Site struct {
	*testenv.Cluster
	options Options
	// HasOLM is true if operators are installed through a Subscription.
	HasOLM bool
	// catalogs holds, by version, where the local cluster's OLM finds that catalog.
	catalogs map[string]string

	// lifetime ends with Close.
	lifetime context.Context
	closers  []func()

	mutex   sync.Mutex
	runners []*podrunner.Runner
}

// Open starts or attaches to the cluster. The caller must Close it, also after an error.
func Open(ctx context.Context, options Options) (*Site, error) {
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	s := &Site{options: options, lifetime: lifetime, closers: []func(){end}}
	kinds := slices.Concat(options.Kinds, runtime.NewSchemeBuilder(olmv1.AddToScheme, olmv1alpha1.AddToScheme))
	var err error
	if s.IsLocal() {
		err = s.startLocal(ctx, kinds)
	} else {
		s.Cluster, err = testenv.Attach(options.Cluster, kinds)
	}
	if err != nil {
		return s, err
	}
	if err := errors.Join(s.writeRelease(ctx, options.Version), s.writeRelease(ctx, options.NextVersion)); err != nil {
		return s, err
	}
	if options.OLM != "" {
		if err := s.startOLM(ctx); err != nil {
			return s, fmt.Errorf("starting OLM: %w", err)
		}
	}
	err = s.Client.List(ctx, &olmv1alpha1.SubscriptionList{})
	if s.HasOLM = err == nil; meta.IsNoMatchError(err) {
		return s, nil
	}
	return s, err
}

// Close ends all that the site has started. A real cluster stays.
func (s *Site) Close() error {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	if s.Cluster == nil {
		return nil
	}
	return s.Stop()
}

// IsLocal reports whether the kubelets are simulated.
func (s *Site) IsLocal() bool { return s.options.Cluster == Local }

// StandInImage holds cmd/stand-in.
func (s *Site) StandInImage() string {
	return s.options.Registry + "/e2e-stand-in:" + s.options.Version
}

func (s *Site) startLocal(ctx context.Context, kinds runtime.SchemeBuilder) (err error) {
	if s.Cluster, err = testenv.Start(testenv.Options{AddToScheme: kinds, APIServerFlags: s.options.APIServerFlags}); err != nil {
		return err
	}
	_, managerErr := s.StartControllerManager()
	_, schedulerErr := s.StartScheduler()
	worker, workerErr := kubelet.New(kubelet.Config{Name: "worker", Machine: kubelet.TwoZones("").Machine})
	kubelets, err := kubelet.NewCluster(ctx, s.Config)
	if err := errors.Join(managerErr, schedulerErr, workerErr, err); err != nil {
		return err
	}
	s.closers = append(s.closers, worker.Close, kubelets.Stop)
	_, err = kubelets.Add(ctx, worker, kubelet.NodeOptions{RunsElsewhere: func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(s.allRunners(), func(runner *podrunner.Runner) bool { return runner.Handles(pod) })
	}})
	return err
}

// writeRelease makes the bundles and install files that a release of that version would have.
func (s *Site) writeRelease(ctx context.Context, version string) error {
	dir := s.releaseDir(version)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, testenv.Binary("tools/release"), "-sources", testenv.RepoFile("manifests"),
		"-registry", s.options.Registry, "-version", version, "-bundles", dir, "-installs", dir).CombinedOutput()
	if err != nil {
		return fmt.Errorf("writing release %s: %w: %s", version, err, output)
	}
	return nil
}

func (s *Site) releaseDir(version string) string { return filepath.Join(s.Dir, "release-"+version) }
