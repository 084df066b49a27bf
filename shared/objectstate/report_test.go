package objectstate_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// listen returns what is logged and the events from now on.
func (f *fixture) listen() (logged *strings.Builder, notes chan string) {
	logged = &strings.Builder{}
	f.ctx = log.IntoContext(f.ctx, funcr.New(func(_, line string) { logged.WriteString(line + "\n") }, funcr.Options{}))
	recorder := events.NewFakeRecorder(10)
	f.config.Events = recorder
	f.restart()
	return logged, recorder.Events
}

func TestSecretValuesAreNeverShown(t *testing.T) {
	f := newFixture(t)
	logged, notes := f.listen()
	secret := &corev1.Secret{ObjectMeta: f.meta("secret"), StringData: map[string]string{"changed": "hunter2-old", "removed": "hunter2-gone"}}
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData":{"changed":"hunter2-old"}}`}
	f.apply(secret, objectstate.EventsOn(secret))
	f.Expect(notes).To(Receive(Equal("Normal Created Secret " + f.namespace + "/secret created")))

	secret.Annotations, secret.StringData = nil, map[string]string{"changed": "hunter2-new", "added": "hunter2-more"}
	result := f.apply(secret, objectstate.EventsOn(secret))
	f.Expect(result.Changes).To(Equal(objectstate.Changes{
		{Path: "data.added", New: objectstate.Masked},
		{Path: "data.changed", Old: objectstate.Masked, New: objectstate.Masked},
		{Path: "data.removed", Old: objectstate.Masked},
		{Path: `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`, Old: objectstate.Masked},
	}))
	log.FromContext(f.ctx).Info("careless", "result", result)
	for _, shown := range []string{logged.String(), <-notes, fmt.Sprintf("%+v", result)} {
		f.Expect(shown).To(ContainSubstring("data.changed: *** -> ***"))
		f.Expect(shown).NotTo(Or(ContainSubstring("hunter"), ContainSubstring(base64.StdEncoding.EncodeToString([]byte("hunter")))))
	}

	f.apply(secret, objectstate.EventsOn(secret))
	f.Expect(notes).NotTo(Receive(), "events mark changes, not passes")
}

func TestSensitiveFieldsAreMasked(t *testing.T) {
	f := newFixture(t)
	containers := objectstate.Sensitive(objectstate.Path{"spec", "template", "spec", "containers"})
	f.apply(f.deployment("app"), containers)
	changed := f.deployment("app", corev1.EnvVar{Name: "TOKEN", Value: "hunter2"})
	changed.Spec.MinReadySeconds = 1
	f.Expect(f.apply(changed, containers).Changes.String()).To(Equal("spec.minReadySeconds: added 1; spec.template.spec.containers: *** -> ***"))
}

func TestPasswordsInURLsAreMasked(t *testing.T) {
	f := newFixture(t)
	f.apply(f.deployment("app"))
	changes := f.apply(f.deployment("app", corev1.EnvVar{Name: "HTTPS_PROXY", Value: "http://user:hunter@2@proxy:3128"})).Changes.String()
	f.Expect(changes).To(And(ContainSubstring("http://user:***@proxy:3128"), Not(ContainSubstring("hunter"))))
}

func TestLongDiffsFitAnEventAndShowTheDifference(t *testing.T) {
	f := newFixture(t)
	_, notes := f.listen()
	data := func(middle string) map[string]string {
		values := map[string]string{}
		for i := range 20 {
			values[fmt.Sprint("key", i)] = strings.Repeat("é", 5000) + middle + strings.Repeat("é", 5000)
		}
		return values
	}
	f.apply(f.configMap("big", data("before")))
	changed := f.configMap("big", data("100%after"))
	f.apply(changed, objectstate.EventsOn(changed))
	note := strings.TrimPrefix(<-notes, "Normal Changed ")
	f.Expect(note).To(And(MatchRegexp(`data.key0: \.\.\.é+beforeé+\.\.\. -> \.\.\.é+100%afteré+\.\.\.;`), Satisfy(utf8.ValidString)))
	f.Expect(len(note)).To(BeNumerically("<=", 1024))
}
