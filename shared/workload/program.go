package workload

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// Program is one of our binaries as a Deployment runs it. Its values are those that the process gets,
// as far as the Deployment itself tells.
type Program struct {
	Namespace, Name string
	Container       corev1.Container
}

// ProgramOf returns the program in a Deployment's MainContainer.
func ProgramOf(deployment *appsv1.Deployment) Program {
	return Program{Namespace: deployment.Namespace, Name: deployment.Name, Container: MainContainer(&deployment.Spec.Template.Spec, deployment.Name)}
}

// Getenv returns "" for a variable that is not set, or that the program Borrows.
func (p Program) Getenv(name string) string { return p.variables()[name] }

// Borrows reports whether a variable gets its value from another object, such as a Secret.
func (p Program) Borrows(name string) bool {
	_, known := p.variables()[name]
	return !known && slices.ContainsFunc(p.Container.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// ReadFlags gives each of the flags that has not been set the value that the program has, if any.
func (p Program) ReadFlags(flags *pflag.FlagSet) error {
	args, variables := slices.Concat(p.Container.Command, p.Container.Args), p.variables()
	for i := range args {
		args[i] = Expand(args[i], variables)
	}
	if err := cli.FillIn(flags, args, p.Getenv); err != nil {
		return fmt.Errorf("reading the settings of Deployment %s/%s: %w", p.Namespace, p.Name, err)
	}
	return nil
}

func (p Program) variables() map[string]string {
	variables := map[string]string{}
	for _, variable := range p.Container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			variables[variable.Name] = Expand(variable.Value, variables)
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			variables[variable.Name] = p.Namespace
		default:
			delete(variables, variable.Name)
		}
	}
	return variables
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// Expand replaces $(NAME) as Kubernetes does: an unknown name stays as written, and $$ is a dollar.
func Expand(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := variables[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}
