package workload_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

func programWith(args []string, env ...corev1.EnvVar) workload.Program {
	deployment := &appsv1.Deployment{Namespace: "home", Name: "some-operator"}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{
		{Name: "mesh", Args: []string{"--namespace=mesh"}},
		{Name: "operator", Command: []string{"/usr/bin/some-operator"}, Args: args, Env: env},
	}
	return workload.ProgramOf(deployment)
}

func TestFlagsAreReadAsTheProgramReadsThem(t *testing.T) {
	own := corev1.EnvVar{Name: "OWN", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}}
	for line, want := range map[string]string{
		"--namespace=a":                       "a",
		"-namespace=a":                        "a",
		"-v 3 -namespace a":                   "a",
		"-health-addr=:1 -other -namespace=a": "a",
		"--namespace=$(OWN)":                  "home",
		"--namespace=$$(OWN)":                 "$(OWN)",
		"--other=a":                           "from-env",
	} {
		g := NewWithT(t)
		flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
		namespace := flags.String("namespace", "", "")
		g.Expect(programWith(strings.Fields(line), own, corev1.EnvVar{Name: "NODEWORKS_NAMESPACE", Value: "from-env"}).ReadFlags(flags)).To(Succeed())
		g.Expect(*namespace).To(Equal(want), line)
	}
}

func TestFlagsThatAreSetWinOverTheProgramsOwn(t *testing.T) {
	g := NewWithT(t)
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	given, leftOut := flags.StringArray("given", nil, ""), flags.StringArray("left-out", nil, "")
	flags.Bool("switch", false, "")
	g.Expect(flags.Set("given", "mine")).To(Succeed())

	g.Expect(programWith([]string{"--given=theirs", "--left-out=a,b", "--left-out=c"}).ReadFlags(flags)).To(Succeed())
	g.Expect(*given).To(Equal([]string{"mine"}))
	g.Expect(*leftOut).To(Equal([]string{"a,b", "c"}))
	g.Expect(programWith([]string{"--switch=perhaps"}).ReadFlags(flags)).To(MatchError(ContainSubstring("Deployment home/some-operator")))
}

func TestReferencesExpandAsInKubernetes(t *testing.T) {
	NewWithT(t).Expect(workload.Expand("$(A) $$(A) $(B) $A", map[string]string{"A": "1"})).To(Equal("1 $(A) $(B) $A"))
}
