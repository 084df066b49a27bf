package admission

// allocateDevices gives a container devices of one resource: those of init containers first, then
// those in the chosen zones, then any. Among equals the device plugin or chance decides.
// Until the pod is admitted, those of init containers stay free in the state.
func (a *attempt) allocateDevices(c *container, n need, chosen hint) (taken spread, ok bool) {
	if !a.require(a.room(n.stock, n.allBins()).atLeast(n.amount), refusal{container: c, cause: exhausted, needs: []need{n}}) {
		return spread{}, false
	}
	reusable := a.reusable[n.name]
	if fresh := n.amount - reusable.total.Max; fresh > 0 {
		others := a.state
		if fresh < n.amount {
			others = a.state.clone()
			others.hold(Footprint{shares: reusable.shares(n.stock)})
		}
		taken = reusable.combine(others.draw(n.stock, fresh, n.binsIn(chosen.zones), chosen.preferred), Range.plus)
		reusable = taken
	} else {
		taken = spread{bins: make([]Range, len(reusable.bins)), total: exactly(n.amount)}
		for i, b := range reusable.bins {
			taken.bins[i].Max = b.Max
		}
		taken = taken.tighten()
	}
	if c.kind != initContainer {
		a.keep(taken.shares(n.stock)...)
		reusable = reusable.combine(taken, Range.minus)
	}
	a.setReusable(n.stock, reusable)
	return taken, true
}
