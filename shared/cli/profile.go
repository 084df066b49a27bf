package cli

import (
	"errors"
	"os"
	"runtime/pprof"

	"github.com/spf13/pflag"
)

// CPUProfileFlag names the file that gets a CPU profile of the whole run. It is for benchmarks, so the help leaves it out.
const CPUProfileFlag = "cpu-profile"

// AddCPUProfileFlag adds that flag, which starts the profile as it is read. The file is complete once finish has returned.
func AddCPUProfileFlag(flags *pflag.FlagSet) (finish func()) {
	var file *os.File
	flags.Func(CPUProfileFlag, "File for a CPU profile, written at exit.", func(path string) (err error) {
		if file != nil {
			return errors.New("a profile is being taken already")
		}
		if file, err = os.Create(path); err != nil {
			return err
		}
		return pprof.StartCPUProfile(file)
	})
	flags.Lookup(CPUProfileFlag).Hidden = true
	return func() {
		if file != nil {
			pprof.StopCPUProfile()
			_ = file.Close() // nothing is buffered
		}
	}
}
