package objectstate_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// Each step is a request to a real server, so the defaults are few and seeded. The command line can raise them.
func init() {
	for name, value := range map[string]string{"rapid.checks": "25", "rapid.steps": "15", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		_ = flag.Set(name, value)
	}
}

// model is what a Deployment's container should have as its environment, and who set each variable last.
type model struct {
	*fixture
	name         string
	desired      map[string]string
	ours, theirs map[string]string
	exists       bool
}

var (
	ourKeys   = rapid.SampledFrom([]string{"A", "B", "C"})
	theirKeys = rapid.SampledFrom([]string{"X", "Y"})
	values    = rapid.SampledFrom([]string{"1", "2", "3"})
)

func (m *model) render() *appsv1.Deployment {
	deployment := m.deployment(m.name, envOf(m.desired)...)
	deployment.Annotations = maps.Clone(m.desired)
	return deployment
}

func envOf(variables map[string]string) (env []corev1.EnvVar) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, corev1.EnvVar{Name: name, Value: variables[name]})
	}
	return env
}

// set changes or, with no value, removes a variable and the annotation of its name, as another program.
func (m *model) set(key, value string) {
	edit(m.fixture, m.render(), func(d *appsv1.Deployment) {
		container := &d.Spec.Template.Spec.Containers[0]
		index := slices.IndexFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == key })
		switch {
		case value == "":
			container.Env = slices.DeleteFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == key })
			delete(d.Annotations, key)
			return
		case index < 0:
			container.Env = append(container.Env, corev1.EnvVar{Name: key, Value: value})
		default:
			container.Env[index].Value = value
		}
		d.Annotations = labels.Merge(d.Annotations, map[string]string{key: value})
	})
}

// reconcile checks that a preview, the apply and the cluster agree with the model, and that all is then settled.
func (m *model) reconcile() {
	desired := m.render()
	m.awaitCache(desired)
	preview, result := m.apply(desired, objectstate.DiffOnly()), m.apply(desired)
	m.Expect(preview.Action).To(Equal(result.Action))
	m.Expect(preview.Changes).To(Equal(result.Changes))
	created := result.Action == objectstate.Created
	m.Expect(created).To(Equal(!m.exists))
	for _, key := range []string{"A", "B", "C", "X", "Y"} {
		reported := slices.ContainsFunc(result.Changes, func(change objectstate.Change) bool { return change.Path == "metadata.annotations."+key })
		m.Expect(reported).To(Equal(m.exists && m.ours[key] != m.desired[key]), "%s in %s", key, result.Changes)
	}
	m.exists, m.ours = true, maps.Clone(m.desired)

	want, now := labels.Merge(m.desired, m.theirs), stored(m.fixture, desired)
	m.Expect(now.Spec.Template.Spec.Containers[0].Env).To(ConsistOf(envOf(want)))
	m.Expect(envOf(now.Annotations)).To(Equal(envOf(want)))
	m.awaitCache(desired)
	m.Expect(m.requests(func() { m.apply(desired) })).To(BeEmpty())
}

func TestAnySequenceOfChangesConverges(t *testing.T) {
	f, runs := newFixture(t), 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		f.WithT = NewWithT(t)
		m := &model{fixture: f, name: fmt.Sprint("run-", runs), theirs: map[string]string{}}
		m.reconcile()
		t.Repeat(map[string]func(*rapid.T){
			"render anew": func(t *rapid.T) {
				m.desired = rapid.MapOfN(ourKeys, values, 0, 3).Draw(t, "desired")
				m.reconcile()
			},
			"drift": func(t *rapid.T) {
				key, value := ourKeys.Draw(t, "key"), rapid.OneOf(values, rapid.Just("")).Draw(t, "value")
				if m.desired[key] == "" {
					t.Skip("not rendered")
				}
				m.set(key, value)
				m.ours[key] = value
				m.reconcile()
			},
			"another manager adds a field": func(t *rapid.T) {
				key, value := theirKeys.Draw(t, "key"), values.Draw(t, "value")
				m.set(key, value)
				m.theirs[key] = value
			},
			"deleted": func(*rapid.T) {
				m.Expect(m.other.Delete(m.ctx, m.render())).To(Succeed())
				m.exists, m.theirs = false, map[string]string{}
				m.reconcile()
			},
			"restart": func(*rapid.T) { m.restart() },
		})
		m.reconcile()
	})
}
