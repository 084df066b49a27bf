package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// ServiceAccountConfig returns a config that acts as an existing ServiceAccount, with a real token.
func (c *Cluster) ServiceAccountConfig(ctx context.Context, namespace, name string) (*rest.Config, error) {
	account := &corev1.ServiceAccount{Namespace: namespace, Name: name}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64((24 * time.Hour).Seconds()))},
	}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, fmt.Errorf("requesting a token for ServiceAccount %s/%s: %w", namespace, name, err)
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = request.Status.Token
	return config, nil
}

// UserConfig returns a config that acts as a user, with a client certificate.
func (c *Cluster) UserConfig(name string, groups ...string) (*rest.Config, error) {
	c.mu.Lock() // envtest's certificate authority counts serial numbers without a lock
	defer c.mu.Unlock()
	user, err := c.env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, fmt.Errorf("adding user %s: %w", name, err)
	}
	return user.Config(), nil
}

// RoutePods has a namespace's pods, from their next start, reach the API server through another server, such as a fault proxy.
func (c *Cluster) RoutePods(namespace string, through *rest.Config) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.routes[namespace] = through
}

// PodConfig returns how a namespace's pods reach the API server, with no identity.
func (c *Cluster) PodConfig(namespace string) *rest.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return rest.AnonymousClientConfig(cmp.Or(c.routes[namespace], c.Config))
}

// KubeconfigFor encodes config as a kubeconfig. A program that loads it takes namespace for its pod's.
func KubeconfigFor(config *rest.Config, namespace string) ([]byte, error) {
	const name = "local"
	return clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, TLSServerName: config.ServerName, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			name: {Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData},
		},
	})
}

// WriteKubeconfig writes KubeconfigFor to a new file under Dir and returns its path.
func (c *Cluster) WriteKubeconfig(config *rest.Config, namespace string) (string, error) {
	content, err := KubeconfigFor(config, namespace)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(c.Dir, "kubeconfig-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}
