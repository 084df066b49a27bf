package nodecache

import (
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
)

// Rater scores one zone. It must be comparable, because scores are remembered for each.
type Rater interface {
	Rate(demands []admission.Demand) int64
}

type scoreKey struct {
	shape admission.Shape
	rater Rater
}

// Score rates a node for a pod by the room in its zones. A node with no usable topology gets 0.
func (c *Cache) Score(name string, pod *admission.Pod, rater Rater) (score int64) {
	c.with(name, func(n *node) {
		if v := n.current(); v.model != nil {
			score = remember(v.scores, scoreKey{pod.Shape(), rater}, func() int64 { return v.model.Score(pod, rater.Rate) })
		}
	})
	return score
}
