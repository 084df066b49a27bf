package karpenter

import (
	"errors"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// GuestConfig reads a hosted cluster's kubeconfig that came from a Secret. It takes only what is written in it:
// a file or a command that it named would be the reader's own. No error quotes it.
func GuestConfig(kubeconfig []byte) (*rest.Config, error) {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("it is not a kubeconfig") // the decoder's message could quote a key
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil || config.AuthInfos[current.AuthInfo] == nil {
		return nil, errors.New("its current context has no cluster or no user")
	}
	cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	if server, err := url.Parse(cluster.Server); err != nil || server.Scheme != "https" {
		return nil, errors.New("its server is not an https URL")
	}
	return &rest.Config{
		Host: cluster.Server, BearerToken: user.Token, QPS: -1,
		CAData: cluster.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
	}, nil
}
