package approver_test

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"net/netip"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

var node = sim.Instance{ID: "i-01", Address: netip.MustParseAddr("10.0.0.1")}

func described(instance sim.Instance) approver.Instance {
	return approver.Instance{ID: instance.ID, PrivateDNSName: instance.Name(), DNSNames: []string{instance.Name()}, Addresses: []net.IP{instance.Address.AsSlice()}}
}

// check returns why a CSR would not be approved for node, or "".
func check(csr *certificatesv1.CertificateSigningRequest) string {
	if !approver.Pending(csr) {
		return "not ours"
	}
	request, err := approver.Parse(csr)
	if err == nil {
		err = request.CheckAgainst(described(node))
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

type mistake struct {
	make   func(*sim.Application)
	phrase string
}

func expectVerdicts(t *testing.T, application func(sim.Instance) sim.Application, mistakes map[string]mistake) {
	t.Helper()
	g := NewWithT(t)
	verdict := func(change func(*sim.Application)) string {
		changed := application(node)
		change(&changed)
		csr, err := changed.CSR()
		g.Expect(err).NotTo(HaveOccurred())
		return check(csr)
	}
	g.Expect(verdict(func(*sim.Application) {})).To(BeEmpty())
	g.Expect(verdict(func(a *sim.Application) { a.Usages = append(a.Usages, certificatesv1.UsageKeyEncipherment) })).To(BeEmpty())
	for name, mistake := range mistakes {
		g.Expect(verdict(mistake.make)).To(ContainSubstring(mistake.phrase), name)
	}
}

func TestFault09MistakesThatEitherRequestCanMake(t *testing.T) {
	commonName, basicConstraints := asn1.ObjectIdentifier{2, 5, 4, 3}, asn1.ObjectIdentifier{2, 5, 29, 19}
	mistakes := map[string]mistake{
		"another signer":        {func(a *sim.Application) { a.Signer = certificatesv1.KubeAPIServerClientSignerName }, "not ours"},
		"another requester":     {func(a *sim.Application) { a.User, a.Groups = "alice", nil }, "not ours"},
		"not a node":            {func(a *sim.Application) { a.Content.Subject.CommonName = "system:admin" }, "subject"},
		"no name":               {func(a *sim.Application) { a.Content.Subject.CommonName = "system:node:" }, "subject"},
		"no group":              {func(a *sim.Application) { a.Content.Subject.Organization = nil }, "subject"},
		"another group":         {func(a *sim.Application) { a.Content.Subject.Organization = []string{"system:masters"} }, "subject"},
		"a further group":       {func(a *sim.Application) { a.Content.Subject.Organization = []string{"system:nodes", "system:masters"} }, "subject"},
		"a further attribute":   {func(a *sim.Application) { a.Content.Subject.OrganizationalUnit = []string{"admins"} }, "subject"},
		"no usage":              {func(a *sim.Application) { a.Usages = nil }, "usages"},
		"no purpose":            {func(a *sim.Application) { a.Usages = a.Usages[:1] }, "usages"},
		"no signature usage":    {func(a *sim.Application) { a.Usages = a.Usages[1:] }, "usages"},
		"a usage for authority": {func(a *sim.Application) { a.Usages = append(a.Usages, certificatesv1.UsageCertSign) }, "usages"},
		"both purposes": {func(a *sim.Application) {
			a.Usages = append(a.Usages[:1], certificatesv1.UsageClientAuth, certificatesv1.UsageServerAuth)
		}, "usages"},
		"two common names": {func(a *sim.Application) {
			a.Content.Subject.ExtraNames = []pkix.AttributeTypeAndValue{{Type: commonName, Value: "admin"}, {Type: commonName, Value: a.Content.Subject.CommonName}}
		}, "subject"},
		"to be an authority": {func(a *sim.Application) {
			a.Content.ExtraExtensions = []pkix.Extension{{Id: basicConstraints, Value: []byte{0x30, 3, 1, 1, 0xff}}}
		}, "extension"},
		"an email address": {func(a *sim.Application) { a.Content.EmailAddresses = []string{"a@example.com"} }, "alternative names"},
		"a URI":            {func(a *sim.Application) { a.Content.URIs = []*url.URL{{Scheme: "spiffe", Host: "example.com"}} }, "alternative names"},
	}
	expectVerdicts(t, sim.ClientApplication, mistakes)
	expectVerdicts(t, sim.ServingApplication, mistakes)
}

func TestFault09MistakesInAClientRequest(t *testing.T) {
	expectVerdicts(t, sim.ClientApplication, map[string]mistake{
		"a renewal":       {func(a *sim.Application) { a.User, a.Groups = a.Content.Subject.CommonName, []string{"system:nodes"} }, "not ours"},
		"another node":    {func(a *sim.Application) { a.Content.Subject.CommonName += ".example.com" }, "is not named"},
		"its own DNS":     {func(a *sim.Application) { a.Content.DNSNames = []string{node.Name()} }, "no alternative names"},
		"its own address": {func(a *sim.Application) { a.Content.IPAddresses = []net.IP{node.Address.AsSlice()} }, "no alternative names"},
	})
}

func TestFault09MistakesInAServingRequest(t *testing.T) {
	expectVerdicts(t, sim.ServingApplication, map[string]mistake{
		"for another node":  {func(a *sim.Application) { a.Content.Subject.CommonName = "system:node:other" }, "was sent by"},
		"by another node":   {func(a *sim.Application) { a.User = "system:node:other" }, "was sent by"},
		"no names":          {func(a *sim.Application) { a.Content.DNSNames, a.Content.IPAddresses = nil, nil }, "alternative names"},
		"a further name":    {func(a *sim.Application) { a.Content.DNSNames = append(a.Content.DNSNames, "kubernetes.default.svc") }, "not a name of"},
		"a wildcard":        {func(a *sim.Application) { a.Content.DNSNames = []string{"*.us-west-2.compute.internal"} }, "not a name of"},
		"a further address": {func(a *sim.Application) { a.Content.IPAddresses = append(a.Content.IPAddresses, net.IPv4(10, 0, 0, 2)) }, "not an address of"},
	})
}

func TestDamagedAndDecidedRequestsAreLeftAlone(t *testing.T) {
	g := NewWithT(t)
	for phrase, change := range map[string]func(*certificatesv1.CertificateSigningRequest, *pem.Block){
		"holds no certificate request": func(_ *certificatesv1.CertificateSigningRequest, block *pem.Block) { block.Type = "CERTIFICATE" },
		"cannot be parsed":             func(_ *certificatesv1.CertificateSigningRequest, block *pem.Block) { block.Bytes = block.Bytes[:20] },
		"not signed with its own key": func(_ *certificatesv1.CertificateSigningRequest, block *pem.Block) {
			block.Bytes[len(block.Bytes)-1] ^= 1
		},
		"not ours": func(csr *certificatesv1.CertificateSigningRequest, _ *pem.Block) {
			csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateDenied}}
		},
	} {
		csr, err := sim.ClientApplication(node).CSR()
		g.Expect(err).NotTo(HaveOccurred())
		block, _ := pem.Decode(csr.Spec.Request)
		change(csr, block)
		csr.Spec.Request = pem.EncodeToMemory(block)
		g.Expect(check(csr)).To(ContainSubstring(phrase))
	}
}
