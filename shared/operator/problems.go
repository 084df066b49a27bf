package operator

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Problem is a condition of an object that needs a person if it lasts.
type Problem struct{ Condition, Reason string }

// Problems names the objects of one kind in one namespace, for the metric nodeworks_problem.
// For an object of a hosted cluster, Namespace is that of the control plane.
type Problems struct{ Kind, Namespace string }

// Set replaces an object's problems. With none, the object has no series.
func (p Problems) Set(name string, problems ...Problem) {
	openProblems.mutex.Lock()
	defer openProblems.mutex.Unlock()
	objects := openProblems.objects[p]
	if len(problems) == 0 {
		if delete(objects, name); len(objects) == 0 {
			delete(openProblems.objects, p)
		}
		return
	}
	if objects == nil {
		objects = map[string][]Problem{}
		openProblems.objects[p] = objects
	}
	objects[name] = problems
}

// SetAll replaces the problems of all the objects at once. It keeps the map, which may be nil.
func (p Problems) SetAll(byName map[string][]Problem) {
	openProblems.mutex.Lock()
	defer openProblems.mutex.Unlock()
	if len(byName) == 0 {
		delete(openProblems.objects, p)
	} else {
		openProblems.objects[p] = byName
	}
}

// problemCollector is no GaugeVec, which would look at every series to drop one object's.
type problemCollector struct {
	mutex   sync.Mutex
	objects map[Problems]map[string][]Problem
}

var (
	openProblems = &problemCollector{objects: map[Problems]map[string][]Problem{}}

	// The label is not called namespace, which Prometheus would take for the operator's own.
	problemDesc = prometheus.NewDesc("nodeworks_problem", "1 for each condition of an object that needs a person if it lasts.",
		[]string{"kind", "object_namespace", "name", "condition", "reason"}, nil)
)

func init() { metrics.Registry.MustRegister(openProblems) }

func (*problemCollector) Describe(descs chan<- *prometheus.Desc) { descs <- problemDesc }

func (c *problemCollector) Collect(out chan<- prometheus.Metric) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for group, objects := range c.objects {
		for name, problems := range objects {
			for _, problem := range problems {
				out <- prometheus.MustNewConstMetric(problemDesc, prometheus.GaugeValue, 1, group.Kind, group.Namespace, name, problem.Condition, problem.Reason)
			}
		}
	}
}
