package admission

import (
	corev1 "k8s.io/api/core/v1"
)

// MaxScore is the best score.
const MaxScore = 100

// Demand is what a container wants of one resource in one zone.
type Demand struct {
	Resource        corev1.ResourceName
	Requested, Free int64
}

// Score rates the node for a pod by rating each zone for it. The node gets the lowest of the zones'
// scores that is not 0. In the container scope it gets the mean of that over the containers.
// Only resources that the kubelet pins count, and a pod with none gets MaxScore.
func (n *Node) Score(pod *Pod, rate func([]Demand) int64) int64 {
	s := n.expected()
	parts := s.aligned(pod)
	var sum, rated int64
	var demands []Demand
	for i := range parts {
		needs := s.needs(&parts[i])
		if len(needs) == 0 {
			continue
		}
		var worst int64
		for id := range s.zones.All() {
			demands = demands[:0]
			for _, n := range needs {
				demands = append(demands, Demand{n.name, n.amount, s.room(n.stock, n.binsIn(only(id))).Min})
			}
			if score := rate(demands); worst == 0 || score != 0 && score < worst {
				worst = score
			}
		}
		sum, rated = sum+worst, rated+1
	}
	if rated == 0 {
		return MaxScore
	}
	return sum / rated
}
