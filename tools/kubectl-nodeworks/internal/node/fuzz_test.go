package node

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/shared/kubeletconfig"
)

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"maxPods: 5\nsyncFrequency: 0s", "kind: KubeletConfiguration\napiVersion: a\ncpuManagerPolicy: static", "spec: {}", "maxpods: 5",
		"kind: List\nitems: [{kind: KubeletConfig, spec: {logLevel: 2, newer: true, kubeletConfig: {podPidsLimit: null}}}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g, command := NewWithT(t), &cobra.Command{}
		command.SetIn(strings.NewReader(text))
		command.SetErr(io.Discard)
		spec, err := readSettings(command, "-")
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("standard input")))
			return
		}
		g.Expect(spec.MachineConfigPoolSelector).To(BeNil())
		if spec.KubeletConfig != nil {
			var settings kubeletconfig.Settings
			g.Expect(json.Unmarshal(spec.KubeletConfig.Raw, &settings)).To(Succeed())
			g.Expect(settings.Check()).To(Succeed())
		}
	})
}
