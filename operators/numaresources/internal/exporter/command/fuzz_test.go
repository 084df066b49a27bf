package command

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
)

func FuzzConfigTree(f *testing.F) {
	for _, seed := range []string{
		"nrtUpdater: {hostname: other, noPublish: true}\ntopologyExporter: {sleepInterval: 5000000000, metricsTLS: {cipherSuites: 'a,b'}}",
		"topologyExporter: {metricsPort: many, referenceContainer: a/b/c}", "topologyExporter: {maxEventPerTimeUnit: 0, timeUnitToLimitEvents: -1}", "[]",
	} {
		f.Add([]byte(seed))
	}
	root := f.TempDir()
	path := filepath.Join(root, "daemon", "config.yaml")
	NewWithT(f).Expect(os.Mkdir(filepath.Dir(path), 0o700)).To(Succeed())
	klog.SetLogger(klog.Logger{})
	f.Cleanup(klog.ClearLogger)
	f.Fuzz(func(t *testing.T, content []byte) {
		g, flags := NewWithT(t), pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		values := addFlags(flags)
		g.Expect(flags.Set("hostname", "given")).To(Succeed())
		g.Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
		if err := applyConfigTree(flags, root); err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(path)))
			return
		}
		g.Expect(flags.GetString("hostname")).To(Equal("given"))
		flags.Visit(func(flag *pflag.Flag) { g.Expect(slices.Collect(maps.Values(flagOfKey))).To(ContainElement(flag.Name)) })
		_, _ = values.resolve()
	})
}
