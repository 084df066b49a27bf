package sim

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
)

const nodesGroup = "system:nodes"

// Application is a kubelet's request for a certificate, in parts that a test can get wrong.
type Application struct {
	Signer, User string
	Groups       []string
	Usages       []certificatesv1.KeyUsage
	Content      x509.CertificateRequest
}

// ClientApplication is what a kubelet sends first, with the credentials from its payload.
func ClientApplication(instance Instance) Application {
	return Application{
		Signer: certificatesv1.KubeAPIServerClientKubeletSignerName, User: approver.Bootstrapper,
		Usages:  []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		Content: x509.CertificateRequest{Subject: pkix.Name{CommonName: "system:node:" + instance.Name(), Organization: []string{nodesGroup}}},
	}
}

// ServingApplication is what a kubelet sends once it is a node.
func ServingApplication(instance Instance) Application {
	content := ClientApplication(instance).Content
	content.DNSNames, content.IPAddresses = []string{instance.Name()}, []net.IP{instance.Address.AsSlice()}
	return Application{
		Signer: certificatesv1.KubeletServingSignerName, User: content.Subject.CommonName, Groups: []string{nodesGroup},
		Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth}, Content: content,
	}
}

// CSR returns the application, signed with a new key, as an API server would store it.
func (a Application) CSR() (*certificatesv1.CertificateSigningRequest, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	content, err := x509.CreateCertificateRequest(rand.Reader, &a.Content, key)
	return &certificatesv1.CertificateSigningRequest{GenerateName: "csr-", Spec: certificatesv1.CertificateSigningRequestSpec{
		SignerName: a.Signer, Username: a.User, Groups: a.Groups, Usages: a.Usages,
		Request: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: content}),
	}}, err
}

// Apply sends an application as its user, and returns the CSR's name.
func (g *Guest) Apply(ctx context.Context, application Application) (string, error) {
	csr, err := application.CSR()
	if err != nil {
		return "", err
	}
	certificates, err := certificatesclient.NewForConfig(g.as(application.User, application.Groups...))
	if err != nil {
		return "", err
	}
	if csr, err = certificates.CertificateSigningRequests().Create(ctx, csr, metav1.CreateOptions{}); err != nil {
		return "", err
	}
	return csr.Name, nil
}

// as impersonates, because nothing here signs the certificates that are approved.
func (g *Guest) as(user string, groups ...string) *rest.Config {
	config := rest.CopyConfig(g.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

// Approved returns nil if a CSR has been approved.
func (g *Guest) Approved(ctx context.Context, name string) error {
	var csr certificatesv1.CertificateSigningRequest
	if err := g.Client.Get(ctx, client.ObjectKey{Name: name}, &csr); err != nil {
		return err
	}
	if !IsApproved(&csr) {
		return errors.New("the CSR is not approved")
	}
	return nil
}

// IsApproved reports whether a CSR has been approved.
func IsApproved(csr *certificatesv1.CertificateSigningRequest) bool {
	return slices.ContainsFunc(csr.Status.Conditions, func(condition certificatesv1.CertificateSigningRequestCondition) bool {
		return condition.Type == certificatesv1.CertificateApproved
	})
}
