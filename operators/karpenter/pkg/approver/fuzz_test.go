package approver_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/approver"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

// Changed bytes only break a signature, so the parts are fuzzed, and then signed.
func FuzzSignedRequest(f *testing.F) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	g := NewWithT(f)
	subject, err := asn1.Marshal(sim.ServingApplication(node).Content.Subject.ToRDNSequence())
	g.Expect(err).NotTo(HaveOccurred())
	dnsName := asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: 2, Bytes: []byte(node.Name())}
	for tag := range 9 {
		names, err := asn1.Marshal([]asn1.RawValue{dnsName, {Class: asn1.ClassContextSpecific, Tag: tag, Bytes: node.Address.AsSlice()}})
		g.Expect(err).NotTo(HaveOccurred())
		f.Add(true, subject, names)
	}
	f.Add(false, subject, []byte{})
	f.Fuzz(func(t *testing.T, serving bool, subject, names []byte) {
		application := sim.ClientApplication(node)
		if serving {
			application = sim.ServingApplication(node)
		}
		template := x509.CertificateRequest{RawSubject: subject}
		if len(names) > 0 {
			template.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 17}, Value: names}}
		}
		signed, err := x509.CreateCertificateRequest(rand.Reader, &template, key)
		if err != nil {
			t.Skip()
		}
		if check(&certificatesv1.CertificateSigningRequest{Spec: certificatesv1.CertificateSigningRequestSpec{
			SignerName: application.Signer, Username: application.User, Groups: application.Groups, Usages: application.Usages,
			Request: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: signed}),
		}}) != "" {
			return
		}
		// This is what the signer would copy into the certificate.
		g := NewWithT(t)
		approved, err := x509.ParseCertificateRequest(signed)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(approved.Subject.String()).To(Equal(application.Content.Subject.String()))
		g.Expect(len(approved.EmailAddresses) + len(approved.URIs)).To(BeZero())
		for _, name := range approved.DNSNames {
			g.Expect(application.Content.DNSNames).To(ContainElement(name))
		}
		for _, address := range approved.IPAddresses {
			g.Expect(application.Content.IPAddresses).To(ContainElement(Satisfy(address.Equal)))
		}
	})
}

func FuzzRequestBytes(f *testing.F) {
	csr, err := sim.ServingApplication(node).CSR()
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	block, _ := pem.Decode(csr.Spec.Request)
	f.Add(block.Bytes)
	f.Add(bytes.Replace(block.Bytes, []byte("system:nodes"), []byte("system:admin"), 1))
	f.Fuzz(func(t *testing.T, content []byte) {
		csr.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: content})
		if check(csr) != "" {
			return
		}
		g := NewWithT(t)
		approved, err := x509.ParseCertificateRequest(content)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(approved.CheckSignature()).To(Succeed())
		g.Expect(approved.Subject.Organization).To(ConsistOf("system:nodes"))
	})
}

// What EC2 is asked for is one instance's ID, never a pattern.
func FuzzProviderID(f *testing.F) {
	for _, seed := range []string{"aws:///us-east-1a/i-01", "aws:///a/i-*", "aws:///a/i-01\n", "aws:///a/i-01/", "gce://a/i-01", "", "aws:///a/i-" + strings.Repeat("0", 300)} {
		f.Add(seed)
	}
	csr, err := sim.ClientApplication(node).CSR()
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Fuzz(func(t *testing.T, providerID string) {
		g, now := NewWithT(t), time.Unix(1e9, 0)
		judge := approver.NewJudge(func(_ context.Context, ids []string) ([]approver.Instance, error) {
			for _, id := range ids {
				g.Expect(id).To(MatchRegexp(`^i-[0-9a-z]+$`))
				g.Expect(len(id)).To(BeNumerically("<=", 255), "EC2 would refuse the call, and with it the other nodes' IDs")
				g.Expect(providerID).To(HaveSuffix("/" + id))
			}
			return []approver.Instance{described(node)}, nil
		})
		csrs, claims := []*certificatesv1.CertificateSigningRequest{csr}, []karpv1.NodeClaim{{Status: karpv1.NodeClaimStatus{ProviderID: providerID}}}
		g.Expect(judge.LookUp(t.Context(), judge.Decide(csrs, claims, now), now)).To(Succeed())
		if len(judge.Decide(csrs, claims, now).Verdicts) > 0 {
			g.Expect(providerID).To(And(HavePrefix("aws://"), HaveSuffix("/"+node.ID)))
		}
	})
}
