package podrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

const loopback = "127.0.0.1"

var subscript = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)

// environment returns the variables that the container declares, not yet mapped.
func (c *container) environment(ctx context.Context) (map[string]string, error) {
	variables := map[string]string{}
	for _, from := range c.spec.EnvFrom {
		var data files
		var err error
		if ref := from.ConfigMapRef; ref != nil {
			data, err = c.pod.configMap(ctx, ref.Name, nil, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			data, err = c.pod.secret(ctx, ref.Name, nil, ref.Optional)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			variables[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range c.spec.Env {
		if variable.ValueFrom == nil {
			variables[variable.Name] = workload.Expand(variable.Value, variables)
			continue
		}
		value, found, err := c.valueFrom(ctx, variable.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
		}
		if found {
			variables[variable.Name] = value
		}
	}
	return variables, nil
}

func (c *container) valueFrom(ctx context.Context, source *corev1.EnvVarSource) (value string, found bool, err error) {
	const slot = "value"
	var data files
	switch {
	case source.FieldRef != nil:
		value, err = field(c.pod.Object, source.FieldRef.FieldPath)
		return value, true, err
	case source.ResourceFieldRef != nil:
		value, err = resourceField(c.spec.Resources, source.ResourceFieldRef)
		return value, true, err
	case source.ConfigMapKeyRef != nil:
		ref := source.ConfigMapKeyRef
		data, err = c.pod.configMap(ctx, ref.Name, []corev1.KeyToPath{{Key: ref.Key, Path: slot}}, ref.Optional)
	case source.SecretKeyRef != nil:
		ref := source.SecretKeyRef
		data, err = c.pod.secret(ctx, ref.Name, []corev1.KeyToPath{{Key: ref.Key, Path: slot}}, ref.Optional)
	default:
		err = errors.New("the pod runner does not simulate this source")
	}
	content, found := data[slot]
	return string(content), found, err
}

// field answers the downward API.
func field(pod *corev1.Pod, path string) (string, error) {
	if groups := subscript.FindStringSubmatch(path); groups != nil {
		if groups[1] == "labels" {
			return pod.Labels[groups[2]], nil
		}
		return pod.Annotations[groups[2]], nil
	}
	switch path {
	case "metadata.name":
		return pod.Name, nil
	case "metadata.namespace":
		return pod.Namespace, nil
	case "metadata.uid":
		return string(pod.UID), nil
	case "spec.nodeName":
		return pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return serviceAccount(pod), nil
	case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs":
		return loopback, nil
	}
	return "", fmt.Errorf("the pod runner does not simulate the field %s", path)
}

func resourceField(resources corev1.ResourceRequirements, ref *corev1.ResourceFieldSelector) (string, error) {
	kind, name, _ := strings.Cut(ref.Resource, ".")
	amount := resources.Requests[corev1.ResourceName(name)]
	if kind == "limits" {
		var set bool
		if amount, set = resources.Limits[corev1.ResourceName(name)]; !set {
			return "", fmt.Errorf("%s is not set, and the pod runner knows no node's allocatable to use instead", ref.Resource)
		}
	}
	divisor := cmp.Or(ref.Divisor.MilliValue(), 1000)
	return strconv.FormatInt((amount.MilliValue()+divisor-1)/divisor, 10), nil
}

func serviceAccount(pod *corev1.Pod) string {
	return cmp.Or(pod.Spec.ServiceAccountName, "default")
}

func isTrue(flag *bool) bool { return ptr.Deref(flag, false) }
