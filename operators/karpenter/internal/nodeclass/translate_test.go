package nodeclass_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
)

func plan(g Gomega, planePatch, spec string) *nodeclass.Plan {
	request := newRequest(g, planePatch)
	g.Expect(yaml.UnmarshalStrict([]byte(spec), &request.Class.Spec)).To(Succeed())
	request.AssumeBuilt = true
	return nodeclass.NewPlan(request)
}

func TestEveryFieldIsTranslated(t *testing.T) {
	const boot = "amiFamily: Custom\namiSelectorTerms: [{id: ami-8604213}, {id: ami-a6404213}]\n"
	for spec, wanted := range map[string]string{`
subnetSelectorTerms: [{id: subnet-1}, {tags: {a: b}}]
securityGroupSelectorTerms: [{name: workers}, {id: sg-1}]
capacityReservationSelectorTerms: [{id: cr-1}, {tags: {a: b}, ownerID: "123456789012", instanceMatchCriteria: Targeted}]
ipAddressAssociation: Public
monitoring: Detailed
instanceStorePolicy: RAID0
tags: {team: a}
blockDeviceMappings:
  - {deviceName: /dev/xvda, rootVolume: RootVolume, ebs: {volumeSizeGiB: 1024, volumeType: IO2, iops: 100, throughput: 125, kmsKeyID: key, encrypted: Encrypted, deleteOnTermination: Delete}}
  - {rootVolume: NotRootVolume, ebs: {snapshotID: snap-1, encrypted: Unencrypted, deleteOnTermination: Retain}}
metadataOptions: {access: HTTPEndpoint, httpIPProtocol: IPv6, httpTokens: Required, httpPutResponseHopLimit: 2}
kubelet: {maxPods: 9, podsPerCore: 3, systemReserved: {cpu: "1"}, kubeReserved: {pid: "5"}, evictionHard: {pid.available: 1%}, evictionSoft: {pid.available: 2%},
  evictionSoftGracePeriod: {pid.available: 90s}, evictionMaxPodGracePeriod: 0, imageGCHighThresholdPercent: 80, imageGCLowThresholdPercent: 0, cpuCFSQuota: false, podPidsLimit: 5}
`: `
subnetSelectorTerms: [{id: subnet-1}, {tags: {a: b}}]
securityGroupSelectorTerms: [{name: workers}, {id: sg-1}]
capacityReservationSelectorTerms: [{id: cr-1}, {tags: {a: b}, ownerID: "123456789012", instanceMatchCriteria: targeted}]
associatePublicIPAddress: true
detailedMonitoring: true
instanceStorePolicy: RAID0
instanceProfile: nodes
tags: {team: a}
blockDeviceMappings:
  - {deviceName: /dev/xvda, rootVolume: true, ebs: {volumeSize: 1Ti, volumeType: io2, iops: 100, throughput: 125, kmsKeyID: key, encrypted: true, deleteOnTermination: true}}
  - {ebs: {snapshotID: snap-1, encrypted: false, deleteOnTermination: false}}
metadataOptions: {httpEndpoint: enabled, httpProtocolIPv6: enabled, httpTokens: required, httpPutResponseHopLimit: 2}
kubelet: {maxPods: 9, podsPerCore: 3, systemReserved: {cpu: "1"}, kubeReserved: {pid: "5"}, evictionHard: {pid.available: 1%}, evictionSoft: {pid.available: 2%},
  evictionSoftGracePeriod: {pid.available: 1m30s}, evictionMaxPodGracePeriod: 0, imageGCHighThresholdPercent: 80, imageGCLowThresholdPercent: 0, cpuCFSQuota: false}
`, `
ipAddressAssociation: SubnetDefault
monitoring: Basic
metadataOptions: {access: None, httpIPProtocol: IPv4}
kubelet: {podPidsLimit: 5}
`: `
subnetSelectorTerms: [{tags: {kubernetes.io/role/internal-elb: "1", kubernetes.io/cluster/demo: "*"}}]
securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: demo}}]
capacityReservationSelectorTerms: null
associatePublicIPAddress: false
detailedMonitoring: false
instanceProfile: nodes
blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 120Gi, volumeType: gp3, encrypted: true}}]
metadataOptions: {httpEndpoint: disabled, httpProtocolIPv6: disabled}
`} {
		g := NewWithT(t)
		made := plan(g, "metadata: {annotations: {hypershift.openshift.io/aws-karpenter-default-instance-profile: nodes}}", spec)
		g.Expect(made.Obstacle).NotTo(HaveOccurred())
		made.EC2NodeClass.Spec.UserData = nil
		g.Expect(yaml.Marshal(made.EC2NodeClass.Spec)).To(MatchYAML(boot + wanted))
	}
}

func TestWhatAKubeletWouldNotStartWithIsRefusedByName(t *testing.T) {
	g := NewWithT(t)
	for kubelet, field := range map[string]string{
		"systemReserved: {cpu: lots}":                    "systemReserved[cpu]",
		"kubeReserved: {memory: 1GB}":                    "kubeReserved[memory]",
		"evictionHard: {pid.available: 101%}":            "evictionHard[pid.available]",
		"evictionSoft: {pid.available: -1Gi}":            "evictionSoft[pid.available]",
		"evictionSoftGracePeriod: {pid.available: '30'}": "evictionSoftGracePeriod[pid.available]",
		"shutdownGracePeriod: soon":                      "shutdownGracePeriod",
		"maxPods: five":                                  "maxPods",
	} {
		made := plan(g, "", "kubelet: {"+kubelet+"}")
		g.Expect(made.Obstacle).To(And(HaveField("Reason", v1.ReasonInvalidInput), MatchError(HavePrefix("spec.kubelet."+field))))
		g.Expect(made.Tokens).To(BeEmpty())
	}
	g.Expect(plan(g, "", "kubelet: {newerThanOurTypes: true}").Obstacle).NotTo(HaveOccurred())

	request := newRequest(g, "")
	request.Class.Name = strings.Repeat("a", 225)
	g.Expect(nodeclass.NewPlan(request).Obstacle).To(MatchError(ContainSubstring("metadata.name: Too long")))
}
