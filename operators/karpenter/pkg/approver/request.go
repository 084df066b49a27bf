// Package approver decides which certificate requests are those of Karpenter's nodes.
package approver

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
)

const (
	// Bootstrapper is who a node is until it has a client certificate.
	Bootstrapper = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"

	nodesGroup = "system:nodes"
	nodePrefix = "system:node:"
)

var subjectAltName = asn1.ObjectIdentifier{2, 5, 29, 17}

// Request is a well-formed request for one of a kubelet's two certificates.
type Request struct {
	Node string
	// Serving is false for the client certificate.
	Serving  bool
	dnsNames []string
	ips      []net.IP
}

// Undecided reports whether a CSR of any sender has been neither approved nor denied.
func Undecided(csr *certificatesv1.CertificateSigningRequest) bool {
	return len(csr.Status.Conditions) == 0 && len(csr.Status.Certificate) == 0
}

// Pending reports whether a CSR is from a kubelet, or one that is starting, and has not been decided.
// All others are left to their own approvers.
func Pending(csr *certificatesv1.CertificateSigningRequest) bool {
	if !Undecided(csr) {
		return false
	}
	switch csr.Spec.SignerName {
	case certificatesv1.KubeAPIServerClientKubeletSignerName:
		return csr.Spec.Username == Bootstrapper
	case certificatesv1.KubeletServingSignerName:
		return slices.Contains(csr.Spec.Groups, nodesGroup)
	}
	return false
}

// UserOf returns the user that a node's kubelet acts as once it has joined.
func UserOf(node string) string { return nodePrefix + node }

// Parse checks all of a Pending CSR that can be checked without knowing the instance.
func Parse(csr *certificatesv1.CertificateSigningRequest) (*Request, error) {
	content, err := decode(csr.Spec.Request)
	if err != nil {
		return nil, err
	}
	subject := content.Subject
	node, isNode := strings.CutPrefix(subject.CommonName, nodePrefix)
	// Counting the attributes also rules out a second common name, of which Go would show only the last.
	if !isNode || node == "" || !slices.Equal(subject.Organization, []string{nodesGroup}) || len(subject.Names) != 2 {
		return nil, fmt.Errorf("its subject is not just O=%s, CN=%s<name>", nodesGroup, nodePrefix)
	}
	request := &Request{Node: node, Serving: csr.Spec.SignerName == certificatesv1.KubeletServingSignerName, dnsNames: content.DNSNames, ips: content.IPAddresses}
	if !request.Serving {
		if len(content.Extensions) > 0 {
			return nil, errors.New("a client certificate has no alternative names or other extensions")
		}
		return request, checkUsages(csr.Spec.Usages, certificatesv1.UsageClientAuth)
	}
	if csr.Spec.Username != subject.CommonName {
		return nil, fmt.Errorf("it is for %q, but was sent by %q", subject.CommonName, csr.Spec.Username)
	}
	if err := checkExtensions(content); err != nil {
		return nil, err
	}
	return request, checkUsages(csr.Spec.Usages, certificatesv1.UsageServerAuth)
}

func decode(text []byte) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return nil, errors.New("it holds no certificate request")
	}
	content, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("it cannot be parsed: %w", err)
	}
	if err := content.CheckSignature(); err != nil {
		return nil, fmt.Errorf("it is not signed with its own key: %w", err)
	}
	return content, nil
}

func checkExtensions(content *x509.CertificateRequest) error {
	if len(content.Extensions) != 1 || !content.Extensions[0].Id.Equal(subjectAltName) {
		return errors.New("a serving certificate has alternative names and no other extension")
	}
	// Go skips the kinds of name that it does not know, so count them all.
	var names []asn1.RawValue
	if _, err := asn1.Unmarshal(content.Extensions[0].Value, &names); err != nil || len(names) == 0 || len(names) != len(content.DNSNames)+len(content.IPAddresses) {
		return errors.New("a serving certificate's alternative names are DNS names and IP addresses")
	}
	return nil
}

// checkUsages allows key encipherment, which a kubelet asks for with an RSA key.
func checkUsages(usages []certificatesv1.KeyUsage, purpose certificatesv1.KeyUsage) error {
	required := []certificatesv1.KeyUsage{purpose, certificatesv1.UsageDigitalSignature}
	given := slices.DeleteFunc(slices.Clone(usages), func(usage certificatesv1.KeyUsage) bool { return usage == certificatesv1.UsageKeyEncipherment })
	slices.Sort(required)
	if slices.Sort(given); !slices.Equal(given, required) {
		return fmt.Errorf("its usages are %q, not %q", usages, required)
	}
	return nil
}

// CheckAgainst returns an error unless every name in the request is the instance's.
func (r *Request) CheckAgainst(instance Instance) error {
	if r.Node != instance.PrivateDNSName {
		return fmt.Errorf("instance %s is not named %q", instance.ID, r.Node)
	}
	for _, name := range r.dnsNames {
		if !slices.Contains(instance.DNSNames, name) {
			return fmt.Errorf("%q is not a name of instance %s", name, instance.ID)
		}
	}
	for _, ip := range r.ips {
		if !slices.ContainsFunc(instance.Addresses, ip.Equal) {
			return fmt.Errorf("%s is not an address of instance %s", ip, instance.ID)
		}
	}
	return nil
}
