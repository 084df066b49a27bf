package nodeclass_test

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// A class of the hosted cluster's users, and an edit of its HCP, either gives an EC2NodeClass or a condition that says why not.
func FuzzPlan(f *testing.F) {
	f.Add(`{"tags":{"a":"b"},"blockDeviceMappings":[{"ebs":{"volumeSizeGiB":9223372036854775807}}],"kubelet":{"evictionSoft":{"a":"5%"},"evictionSoftGracePeriod":{"a":"90s"}}}`,
		"spec: {platform: {aws: {resourceTags: [{key: a, value: c}]}}, configuration: {proxy: {httpProxy: 'http://a', noProxy: 'b, c'}}}", "")
	f.Add(`{"version":"4.21.4"}`, "spec: {pausedUntil: 'true'}, status: {versionStatus: {history: [{state: Completed, version: a}]}}", "../../a")
	f.Add(`{"version":"5.18446744073709551615.0"}`, "spec: {networking: {serviceNetwork: [{}]}}", "1a2b3c4d")
	f.Add(`{"kubelet":{"systemReserved":{"memory":"1e-2000000000"}}}`, "", "")
	f.Add(`{"kubelet":{"reservedMemory":[{"limits":{"memory":"1e-2000000000"}}]}}`, "", "")
	f.Fuzz(func(t *testing.T, spec, planePatch, hash string) {
		g := NewWithT(t)
		request := newRequest(g, "")
		inputs, err := sim.NewInputs(planePatch)
		if err != nil || inputs.Spec.Platform.AWS == nil || json.Unmarshal([]byte(spec), &request.Class.Spec) != nil {
			t.Skip()
		}
		request.Inputs, request.AssumeBuilt, request.Class.Annotations = inputs, true, map[string]string{nodeclass.HashAnnotation: hash}
		plan := nodeclass.NewPlan(request)
		published := meta.FindStatusCondition(plan.Status(plan.EC2NodeClass).Conditions, v1.ConditionConfigPublished)
		if plan.Obstacle != nil {
			g.Expect(errors.As(plan.Obstacle, new(*condition.RefusalError))).To(BeTrue(), "%v would be retried", plan.Obstacle)
			g.Expect(published).To(HaveField("Status", BeEquivalentTo("False")))
			g.Expect(plan.EC2NodeClass).To(BeNil())
			return
		}
		g.Expect(ignition.UserData(*plan.EC2NodeClass.Spec.UserData).Hash()).To(And(Equal(plan.Published.Hash), Satisfy(ignition.IsHash)))
		g.Expect(json.Marshal(plan.EC2NodeClass)).Error().NotTo(HaveOccurred())
	})
}

// The ignition server must get the settings as they were written, and the taint whatever they are.
func FuzzKubeletSettings(f *testing.F) {
	for _, seed := range []string{
		`{"maxPods":5,"providerID":"a\n---\nkind: MachineConfig\n","registerWithTaints":[]}`, `{"a":["yes","0x10","1e3","~","2026-01-01"],"podPidsLimit":4096}`,
		`{"<<":{"maxPods":"many"}}`, `{"providerID":"a\u0085b\u2028---\u2028c"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var wanted map[string]any
		if json.Unmarshal(text, &wanted) != nil || wanted == nil {
			t.Skip()
		}
		g := NewWithT(t)
		request := newRequest(g, "")
		stored, _ := json.Marshal(wanted)
		g.Expect(json.Unmarshal(stored, &request.Class.Spec.Kubelet)).To(Succeed())
		// The CRD limits the keys of the typed maps, which are left to FuzzPlan.
		if typed := request.Class.Spec.Kubelet; len(typed.SystemReserved)+len(typed.KubeReserved)+len(typed.EvictionHard)+len(typed.EvictionSoft)+len(typed.EvictionSoftGracePeriod) > 0 {
			t.Skip()
		}
		plan := nodeclass.NewPlan(request)
		if len(plan.Tokens) == 0 {
			g.Expect(plan.Obstacle).To(MatchError(ContainSubstring("spec.kubelet")))
			return
		}
		config, err := sim.Unpack(plan.Tokens[0].Data["config"])
		g.Expect(err).NotTo(HaveOccurred())
		maps.Copy(wanted, karpenter.KarpenterBaseTaintMap())
		var found []map[string]any
		for document := range strings.SplitSeq(config, "\n---\n") {
			var object struct {
				Kind string
				Spec struct{ KubeletConfig map[string]any }
			}
			if g.Expect(yaml.Unmarshal([]byte(document), &object)).To(Succeed()); object.Kind == "KubeletConfig" {
				found = append(found, object.Spec.KubeletConfig)
			}
		}
		g.Expect(found).To(Equal([]map[string]any{wanted}))
	})
}
