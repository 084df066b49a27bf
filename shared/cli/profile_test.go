package cli

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
)

func TestCPUProfileIsCompleteOnceFinished(t *testing.T) {
	g := NewWithT(t)
	flags, path := pflag.NewFlagSet("test", pflag.ContinueOnError), filepath.Join(t.TempDir(), "cpu.pprof")
	finish := AddCPUProfileFlag(flags)
	g.Expect(flags.Set(CPUProfileFlag, filepath.Join(path, "below"))).To(MatchError(os.ErrNotExist))
	g.Expect(flags.Set(CPUProfileFlag, path)).To(Succeed())
	g.Expect(flags.Set(CPUProfileFlag, path)).To(MatchError(ContainSubstring("already")))
	finish()

	file, err := os.Open(path)
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	profile, err := gzip.NewReader(file)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(io.ReadAll(profile)).To(ContainSubstring("nanoseconds"))
}
