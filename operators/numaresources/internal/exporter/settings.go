package exporter

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// kubeletSettings is what is known of one kubelet process, which cannot change its settings while it runs.
type kubeletSettings struct {
	live atomic.Pointer[topology.Settings]
	file *topology.Settings
}

// ask tries /configz once and, if that fails, goes on trying in the background until ctx ends.
func (s *kubeletSettings) ask(ctx context.Context, read func(context.Context) (topology.Settings, error), found func()) {
	attempt := func() error {
		settings, err := read(ctx)
		if err == nil {
			s.live.Store(&settings)
		}
		return err
	}
	err := attempt()
	if err == nil {
		return
	}
	klog.FromContext(ctx).Info("Cannot read the kubelet's /configz; other sources serve until it can be read", "err", err)
	go func() {
		// Each refusal costs the API server a review, and older kubelets always refuse.
		for delay := 250 * time.Millisecond; sleep(ctx, delay); delay = min(2*delay, time.Hour) {
			if attempt() == nil {
				found()
				return
			}
		}
	}()
}

// readFile reads the kubelet's own config file, which is optional.
func (s *kubeletSettings) readFile(logger klog.Logger, path string) {
	var settings topology.Settings
	data, err := ReadFile(path)
	if err == nil {
		err = errors.Join(yaml.Unmarshal(data, &settings), settings.Validate())
	}
	switch {
	case err == nil && len(data) > 0:
		s.file = &settings
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		logger.Error(err, "Cannot use the kubelet's config file", "path", path)
	}
}

// resolve picks the best source, and lays the flags over it.
func (s *kubeletSettings) resolve(configured topology.Settings, policy topology.Policy, scope topology.Scope) topology.Kubelet {
	kubelet := topology.Kubelet{Source: topology.SourceDefaults}
	switch live := s.live.Load(); {
	case live != nil:
		kubelet = topology.Kubelet{Settings: *live, Source: topology.SourceConfigz, OptionsKnown: true}
	case configured.TopologyManagerPolicy != "" || configured.TopologyManagerScope != "" || configured.CPUManagerPolicy != "":
		kubelet = topology.Kubelet{Settings: configured, Source: topology.SourceConfig, OptionsKnown: configured.CPUManagerPolicy != ""}
	case s.file != nil:
		kubelet = topology.Kubelet{Settings: *s.file, Source: topology.SourceKubeletFile, OptionsKnown: true}
	}
	if policy != "" || scope != "" {
		kubelet.Source = topology.SourceFlags
		kubelet.TopologyManagerPolicy = cmp.Or(policy, kubelet.TopologyManagerPolicy)
		kubelet.TopologyManagerScope = cmp.Or(scope, kubelet.TopologyManagerScope)
	}
	kubelet.Settings = kubelet.WithDefaults()
	return kubelet
}

// sleep reports whether the delay passed before ctx ended.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
