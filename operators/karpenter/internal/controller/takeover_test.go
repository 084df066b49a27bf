package controller_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

// HyperShift's operator has our name as a field manager, and writes with updates.
const asHyperShift = client.FieldOwner("karpenter-operator")

// stockKubeletConfig is the class "tuned" as HyperShift's serialiser writes it.
const stockKubeletConfig = `apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  creationTimestamp: null
  name: karpenter-kubelet-tuned
spec:
  kubeletConfig:
    maxPods: 120
    registerWithTaints:
    - {effect: NoExecute, key: karpenter.sh/unregistered, value: "true"}
  machineConfigPoolSelector:
    matchLabels: {machineconfiguration.openshift.io/mco-built-in: ""}
status:
  conditions: null
`

// stockSecrets writes a generation of the class "tuned" as HyperShift's operator does, and returns its user data.
// That has its keys in another order than ours, as another version of the Ignition library might write them.
func (f *fixture) stockSecrets(hash string) string {
	var config bytes.Buffer
	packer := gzip.NewWriter(&config)
	fmt.Fprint(packer, stockKubeletConfig)
	f.Expect(packer.Close()).To(Succeed())
	pool, token := f.Namespace+"/tuned-karpenter", "token-of-"+hash
	userData := fmt.Sprintf(`{"ignition":{"version":"3.2.0","timeouts":{},"security":{"tls":{"certificateAuthorities":[{"source":"data:text/plain;base64,%s","verification":{}}]}},`+
		`"config":{"merge":[{"source":"https://%s/ignition","httpHeaders":[{"name":"Authorization","value":"Bearer %s"},{"name":"NodePool","value":%q},`+
		`{"name":"TargetConfigVersionHash","value":%q}],"verification":{}}],"replace":{"verification":{}}},"proxy":{}},"passwd":{},"storage":{},"systemd":{}}`,
		encoded(string(f.Ignition.Authority())), f.Ignition.Endpoint(), encoded(token), pool, hash)
	f.beside().create("token-tuned-karpenter-"+hash, &corev1.Secret{
		Labels:      map[string]string{"hypershift.openshift.io/managed-by-karpenter": "true"},
		Annotations: map[string]string{"hypershift.openshift.io/ignition-config": "true", "hypershift.openshift.io/nodePool": pool},
		Immutable:   new(false),
		StringData:  map[string]string{"token": token, "release": f.ReleaseImage, "release-version": sim.Version, "config": encoded(config.String())},
	}, asHyperShift)
	f.beside().create("user-data-tuned-karpenter-"+hash, &corev1.Secret{
		Labels:      map[string]string{"hypershift.openshift.io/managed-by-karpenter": "true", "hypershift.openshift.io/ami": "ami-stock"},
		Annotations: map[string]string{"hypershift.openshift.io/nodePool": pool},
		Immutable:   new(false),
		StringData:  map[string]string{"value": userData, "disableTemplating": encoded("true")},
	}, asHyperShift)
	return userData
}

// stockCluster gives a hosted cluster that HyperShift's operator has left with the class "tuned" at a hash.
func stockCluster(t *testing.T, hash string) *fixture {
	t.Helper()
	t.Parallel()
	f := newFixture(t, borrowGuest(t))
	inside := f.inside()
	var err error
	inside.client, err = client.New(f.Guest.Operator, client.Options{Scheme: f.Guest.Client.Scheme()})
	f.Expect(err).NotTo(HaveOccurred())
	for _, name := range guest.CRDNames {
		crd, err := guest.CRD(name)
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(client.IgnoreAlreadyExists(inside.client.Create(t.Context(), crd, asHyperShift))).To(Succeed())
	}
	class := f.untyped("{apiVersion: %s, kind: OpenshiftEC2NodeClass, metadata: {name: tuned, annotations: {%s: %q}, finalizers: [%s]}, spec: {kubelet: {maxPods: 120}}}",
		v1.GroupVersion, nodeclass.HashAnnotation, hash, nodeclass.Finalizer)
	f.Eventually(func() error { return inside.client.Create(t.Context(), class, asHyperShift) }).Should(Succeed())
	ec2 := f.untyped(`
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: tuned
  ownerReferences: [{apiVersion: %s, kind: OpenshiftEC2NodeClass, name: tuned, uid: %s, controller: true, blockOwnerDeletion: true}]
spec:
  amiFamily: Custom
  amiSelectorTerms: [{id: ami-stock}]
  userData: %q
  kubelet: {maxPods: 120}
  blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 120Gi, volumeType: gp3, encrypted: true}}]
  subnetSelectorTerms: [{tags: {kubernetes.io/role/internal-elb: "1", kubernetes.io/cluster/%[4]s: "*"}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: %[4]s}}]
`, v1.GroupVersion, class.GetUID(), f.stockSecrets(hash), f.Plane.Spec.InfraID)
	f.Eventually(func() error { return inside.client.Create(t.Context(), ec2, asHyperShift) }).Should(Succeed())
	return f
}

func TestFault17TakingOverKeepsHyperShiftsHash(t *testing.T) {
	const hash = "1a2b3c4d"
	f := stockCluster(t, hash)
	before := f.ec2("tuned")
	f.start()
	class := f.published("tuned")
	f.awaitReason("tuned", v1.ConditionSafeToHandBack, v1.ReasonAsExpected)
	f.Expect(hashOf(class)).To(Equal(hash))
	f.Expect(f.ec2("tuned")).To(And(HaveField("Spec", before.Spec), HaveField("Generation", before.Generation)))
	f.restart()
	f.expectRotation(class)

	f.setSSHConfig(sim.MachineConfig("99-worker-ssh", "other"))
	f.awaitReason("tuned", v1.ConditionSafeToHandBack, v1.ReasonOwnHash, "replace the nodes")
	f.Expect(f.hash("tuned")()).NotTo(Equal(hash))
	f.setSSHConfig(sim.MachineConfig("99-worker-ssh", "key"))
	f.awaitReason("tuned", v1.ConditionSafeToHandBack, v1.ReasonAsExpected)
	f.Expect(f.hash("tuned")()).To(Equal(hash))

	// HyperShift's operator would not wait for the upgrade to end.
	f.patchPlane("spec: {releaseImage: %q}", f.publish("4.22.0"))
	f.awaitReason("tuned", v1.ConditionSafeToHandBack, v1.ReasonUpgradeInProgress)
}

func TestAnEditBetweenTheTwoOperatorsIsNotLost(t *testing.T) {
	f := stockCluster(t, "1a2b3c4d")
	f.patchClass("tuned", "{kubelet: {maxPods: 50}}")
	f.start()
	f.published("tuned")
	f.Expect(f.boot("tuned").Kubelet()).To(HaveField("MaxPods", int32(50)))
}

// HyperShift's operator can leave the EC2NodeClass with whichever user data it listed first.
func TestFault04OfSeveralUserDataTheCurrentHashsIsUsed(t *testing.T) {
	const first, current, last = "11111111", "55555555", "99999999"
	f := stockCluster(t, first)
	wanted := f.stockSecrets(current)
	f.stockSecrets(last)
	f.inside().patch("tuned", &v1.OpenshiftEC2NodeClass{}, "metadata: {annotations: {%s: %q}}", nodeclass.HashAnnotation, current)
	f.start()
	f.published("tuned")
	f.Expect(f.userData("tuned")).To(BeEquivalentTo(wanted))
	for _, hash := range []string{first, last} {
		f.Eventually(f.beside().getter("user-data-tuned-karpenter-"+hash, &corev1.Secret{})).Should(beGone)
	}
}
