package command

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
)

// The values of --dump-config.
const (
	dumpToOutput = "-"
	dumpToLog    = ".log"
	dumpAndExit  = ".andexit"
)

// dump shows every flag's value after all sources have had their say, and the config file as it was understood.
func dump(cmd *cobra.Command, target, configFile string) error {
	logger := klog.FromContext(cmd.Context())
	config, err := exporter.LoadConfig(logger, configFile)
	if err != nil {
		return err
	}
	settings := struct {
		Flags  map[string]string     `json:"flags"`
		Config exporterconfig.Config `json:"config"`
	}{map[string]string{}, config}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			settings.Flags[flag.Name] = flag.Value.String()
		}
	})
	text, err := yaml.Marshal(settings)
	if err != nil {
		return err
	}
	switch target {
	case dumpToLog:
		logger.Info("Settings in force", "settings", string(text))
	case dumpToOutput, dumpAndExit:
		_, err = cmd.OutOrStdout().Write(text)
	default:
		err = fmt.Errorf("--dump-config: %q is not %s, %s or %s", target, dumpToOutput, dumpToLog, dumpAndExit)
	}
	return err
}
