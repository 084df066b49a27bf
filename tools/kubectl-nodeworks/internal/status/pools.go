package status

import "github.com/nodeworks-operators/nodeworks/shared/mcp"

func (e *examination) checkPools() {
	for i := range e.pools.Items {
		pool := &e.pools.Items[i]
		state := mcp.StateOf(pool)
		finding := Finding{objectOf("MachineConfigPool", pool), string(state.Phase), state.String(), state.Phase.Fix()}
		if state.Phase == mcp.Degraded {
			e.fault(finding)
		} else if state.Phase != mcp.Updated {
			e.notice(finding)
		}
	}
}
