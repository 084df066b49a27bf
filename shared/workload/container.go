package workload

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// operatorContainer is the name that our manifests give an operator's container, unless HyperShift has one for it.
const operatorContainer = "operator"

// Container returns the container with that name, or an empty one.
func Container(containers []corev1.Container, name string) corev1.Container {
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return containers[i]
	}
	return corev1.Container{}
}

// MainContainer returns the container that runs the operator of that name. HyperShift or a service mesh may put others first.
func MainContainer(pod *corev1.PodSpec, name string) corev1.Container {
	for _, name := range []string{name, operatorContainer} {
		if found := Container(pod.Containers, name); found.Name != "" {
			return found
		}
	}
	if len(pod.Containers) == 0 {
		return corev1.Container{}
	}
	return pod.Containers[0]
}

// SplitImage returns the last part of an image's repository, and its tag if it has one.
func SplitImage(image string) (name, tag string) {
	reference, _, _ := strings.Cut(image, "@")
	name, tag, _ = strings.Cut(path.Base(reference), ":")
	return name, tag
}
