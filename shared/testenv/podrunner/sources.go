package podrunner

import (
	"context"
	"fmt"
	"maps"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tokenLifetime outlasts any run, so that no token needs renewing.
const tokenLifetime = 24 * time.Hour

// files is content by relative path.
type files map[string][]byte

func (p *Pod) get(ctx context.Context, name string, into client.Object) error {
	return p.runner.cluster.Client.Get(ctx, client.ObjectKey{Namespace: p.Object.Namespace, Name: name}, into)
}

func (p *Pod) configMap(ctx context.Context, name string, items []corev1.KeyToPath, optional *bool) (files, error) {
	var configMap corev1.ConfigMap
	if err := p.get(ctx, name, &configMap); err != nil && (!isTrue(optional) || !apierrors.IsNotFound(err)) {
		return nil, err
	}
	data := files{}
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return pick("ConfigMap "+name, data, items, isTrue(optional))
}

func (p *Pod) secret(ctx context.Context, name string, items []corev1.KeyToPath, optional *bool) (files, error) {
	var secret corev1.Secret
	if err := p.get(ctx, name, &secret); err != nil && (!isTrue(optional) || !apierrors.IsNotFound(err)) {
		return nil, err
	}
	return pick("Secret "+name, secret.Data, items, isTrue(optional))
}

func pick(source string, data files, items []corev1.KeyToPath, optional bool) (files, error) {
	if len(items) == 0 {
		return data, nil
	}
	picked := files{}
	for _, item := range items {
		if content, ok := data[item.Key]; ok {
			picked[item.Path] = content
		} else if !optional {
			return nil, fmt.Errorf("%s has no key %s", source, item.Key)
		}
	}
	return picked, nil
}

func (p *Pod) downward(items []corev1.DownwardAPIVolumeFile) (files, error) {
	data := files{}
	for _, item := range items {
		value, err := field(p.Object, ptr.Deref(item.FieldRef, corev1.ObjectFieldSelector{FieldPath: "resourceFieldRef"}).FieldPath)
		if err != nil {
			return nil, err
		}
		data[item.Path] = []byte(value)
	}
	return data, nil
}

func (p *Pod) projected(ctx context.Context, sources []corev1.VolumeProjection) (files, error) {
	all := files{}
	for _, source := range sources {
		var data files
		var err error
		switch {
		case source.ConfigMap != nil:
			data, err = p.configMap(ctx, source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional)
		case source.Secret != nil:
			data, err = p.secret(ctx, source.Secret.Name, source.Secret.Items, source.Secret.Optional)
		case source.DownwardAPI != nil:
			data, err = p.downward(source.DownwardAPI.Items)
		case source.ServiceAccountToken != nil:
			var token string
			token, err = p.token(ctx, source.ServiceAccountToken.Audience)
			data = files{source.ServiceAccountToken.Path: []byte(token)}
		default:
			err = fmt.Errorf("the pod runner does not simulate the projection %v", &source)
		}
		if err != nil {
			return nil, err
		}
		maps.Copy(all, data)
	}
	return all, nil
}

// token returns the pod's one token for an audience. If the pod exists in the cluster the token is
// bound to it, and so names its node.
func (p *Pod) token(ctx context.Context, audience string) (string, error) {
	if token, ok := p.tokens.Load(audience); ok {
		return token.(string), nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))}}
	if audience != "" {
		request.Spec.Audiences = []string{audience}
	}
	// Without the ServiceAccount admission plugin, a pod that names no account cannot be bound to "default".
	if p.Object.UID != "" && p.Object.Spec.ServiceAccountName != "" {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: p.Object.Name, UID: p.Object.UID}
	}
	account := &corev1.ServiceAccount{Namespace: p.Object.Namespace, Name: serviceAccount(p.Object)}
	if err := p.runner.cluster.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("requesting a token for ServiceAccount %s: %w", account.Name, err)
	}
	p.tokens.Store(audience, request.Status.Token)
	return request.Status.Token, nil
}

// kubeconfig writes the pod's identity to a file. It returns "" for a pod that would mount no token.
func (p *Pod) kubeconfig(ctx context.Context) (string, error) {
	var account corev1.ServiceAccount
	err := p.get(ctx, serviceAccount(p.Object), &account)
	if apierrors.IsNotFound(err) && p.Object.Spec.ServiceAccountName == "" {
		// Only kube-controller-manager makes "default", and it may not be running.
		return "", nil
	}
	if err != nil || !ptr.Deref(p.Object.Spec.AutomountServiceAccountToken, ptr.Deref(account.AutomountServiceAccountToken, true)) {
		return "", err
	}
	config := p.runner.cluster.PodConfig(p.Object.Namespace)
	if config.BearerToken, err = p.token(ctx, ""); err != nil {
		return "", err
	}
	return p.runner.cluster.WriteKubeconfig(config, p.Object.Namespace)
}
