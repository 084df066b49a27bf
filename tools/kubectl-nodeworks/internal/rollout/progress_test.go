package rollout

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

func TestATerminalIsRedrawnInPlaceAndLeftClean(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		show, stop := startScreen(&out, func() int { return 50 })
		show(mcp.Progress{
			Message: "a message\nof two lines that is too long for this terminal",
			Pools:   []mcp.PoolState{{Name: "worker", Phase: mcp.Updating, Machines: 4, UpdatedMachines: 1}},
		})
		time.Sleep(1500 * time.Millisecond)
		stop()
		const bar, message, wipe = "worker  [#####...............]  1/4  Updating\n", " a message of two lines that is too long for \n", "\r\x1b[A\x1b[2K\x1b[A\x1b[2K"
		NewWithT(t).Expect(out.String()).To(Equal("\r" + bar + "[0s]" + message + wipe + bar + "[1s]" + message + wipe))
	})
}
