package karpenter_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

func TestNamesAreHyperShifts(t *testing.T) {
	g := NewWithT(t)
	g.Expect(karpenter.ArchToAMILabelKey("amd64")).To(Equal("hypershift.openshift.io/ami"))
	g.Expect(karpenter.ArchToAMILabelKey("arm64")).To(Equal("hypershift.openshift.io/ami-arm64"))
	g.Expect(karpenter.KarpenterNodeClassKubeletConfigName("gpu")).To(Equal("karpenter-kubelet-gpu"))
	g.Expect(karpenter.KarpenterNodePoolName(&v1.OpenshiftEC2NodeClass{Name: "gpu"})).To(Equal("gpu-karpenter"))
	g.Expect(karpenter.SupportedArchitectures(hyperv1.AWSPlatform)).To(Equal([]string{"amd64", "arm64"}))
	g.Expect(karpenter.SupportedArchitectures(hyperv1.AzurePlatform)).Error().To(MatchError("unsupported platform: Azure"))
}

func TestIsKarpenterEnabledNeedsTheProvisionerAndAWS(t *testing.T) {
	for text, wanted := range map[string]bool{
		`null`: false, `{}`: false, `{"provisionerConfig": {"name": "Karpenter"}}`: false,
		`{"provisionerConfig": {"name": "Other", "karpenter": {"platform": "AWS"}}}`:       false,
		`{"provisionerConfig": {"name": "Karpenter", "karpenter": {"platform": "Azure"}}}`: false,
		`{"provisionerConfig": {"name": "Karpenter", "karpenter": {"platform": "AWS"}}}`:   true,
	} {
		var autoNode *hyperv1.AutoNode
		NewWithT(t).Expect(json.Unmarshal([]byte(text), &autoNode)).To(Succeed())
		NewWithT(t).Expect(karpenter.IsKarpenterEnabled(autoNode)).To(Equal(wanted), text)
	}
}

func TestTheTaintMapIsFreshAndTheManifestSorted(t *testing.T) {
	g := NewWithT(t)
	karpenter.KarpenterBaseTaintMap()["registerWithTaints"].([]any)[0].(map[string]any)["key"] = "changed"
	g.Expect(karpenter.KarpenterTaintConfigManifest()).To(Equal(`apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: set-karpenter-taint
spec:
  kubeletConfig:
    registerWithTaints:
    - effect: NoExecute
      key: karpenter.sh/unregistered
      value: "true"`))
}
