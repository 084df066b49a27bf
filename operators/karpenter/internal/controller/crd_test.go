package controller_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

type suiteCase struct {
	Name                       string
	InitialCRDPatches          json.RawMessage
	Initial, Updated, Expected string
	ExpectedError              string
}

func bothCRDs(t *testing.T) (ours, upstream *crd) {
	t.Helper()
	text, err := os.ReadFile(testenv.UpstreamFile(t, "karpenter/karpenter.hypershift.openshift.io_openshiftec2nodeclasses.yaml"))
	ours, ourErr := guest.CRD(guest.ClassCRD)
	NewWithT(t).Expect(errors.Join(err, ourErr, yaml.Unmarshal(text, &upstream))).To(Succeed())
	return ours, upstream
}

func TestTheSchemaHasUpstreamsFieldsAndBounds(t *testing.T) {
	ours, upstream := bothCRDs(t)
	var bare func(schema apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps
	bare = func(schema apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
		schema.Description, schema.XValidations = "", nil
		for name, property := range schema.Properties {
			schema.Properties[name] = bare(property)
		}
		if schema.Items != nil {
			schema.Items.Schema = new(bare(*schema.Items.Schema))
		}
		if schema.AdditionalProperties != nil {
			schema.AdditionalProperties.Schema = new(bare(*schema.AdditionalProperties.Schema))
		}
		return schema
	}
	g := NewWithT(t)
	g.Expect(ours.Spec.Names).To(Equal(upstream.Spec.Names))
	g.Expect(bare(*ours.Spec.Versions[0].Schema.OpenAPIV3Schema)).To(BeComparableTo(bare(*upstream.Spec.Versions[0].Schema.OpenAPIV3Schema)))
}

// served is a copy of a CRD in a group of its own, so that ours and upstream's can stand side by side.
type served struct {
	*WithT
	t      *testing.T
	client client.Client
	crd    *crd
}

func serve(t *testing.T, cluster client.Client, original *crd, group string) served {
	t.Helper()
	s := served{NewWithT(t), t, cluster, original.DeepCopy()}
	s.crd.Name, s.crd.Spec.Group, s.crd.Spec.Names.ShortNames = original.Spec.Names.Plural+"."+group, group, nil
	s.Expect(client.IgnoreAlreadyExists(cluster.Create(t.Context(), s.crd.DeepCopy()))).To(Succeed())
	s.install(nil)
	return s
}

// install waits until the CRD is in force, with or without patches that take the kubelet's schema away.
func (s served) install(patches json.RawMessage) {
	text, err := json.Marshal(s.crd)
	s.Expect(err).NotTo(HaveOccurred())
	if patches != nil {
		patch, err := jsonpatch.DecodePatch(patches)
		s.Expect(err).NotTo(HaveOccurred())
		text, err = patch.Apply(text)
		s.Expect(err).NotTo(HaveOccurred())
	}
	s.Expect(s.client.Patch(s.t.Context(), s.crd.DeepCopy(), client.RawPatch(types.MergePatchType, text))).To(Succeed())
	s.Eventually(func() (bool, error) {
		err := s.client.Create(s.t.Context(), s.decode("{kind: OpenshiftEC2NodeClass, spec: {kubelet: {maxPods: 0}}}"), client.DryRunAll)
		if apierrors.IsInvalid(err) {
			return true, nil
		}
		return false, err
	}).Should(Equal(patches == nil))
}

func (s served) decode(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	s.Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
	object.SetAPIVersion(s.crd.Spec.Group + "/v1")
	object.SetGenerateName("case-")
	return object
}

// run returns what is stored in the end, and the fields at which the case is refused.
func (s served) run(test suiteCase) (*unstructured.Unstructured, sets.Set[string]) {
	if test.InitialCRDPatches != nil {
		s.install(test.InitialCRDPatches)
	}
	object := s.decode(test.Initial)
	err := s.client.Create(s.t.Context(), object)
	if test.InitialCRDPatches != nil {
		s.install(nil)
	}
	if test.Updated != "" {
		s.Expect(err).NotTo(HaveOccurred(), test.Name)
		object.Object["spec"] = s.decode(test.Updated).Object["spec"]
		err = s.client.Update(s.t.Context(), object)
	}
	fields := sets.New[string]()
	if status, failed := errors.AsType[*apierrors.StatusError](err); err != nil {
		s.Expect(failed && apierrors.IsInvalid(err)).To(BeTrue(), "%s: %v", test.Name, err)
		for _, cause := range status.Status().Details.Causes {
			fields.Insert(cause.Field)
		}
	}
	return object, fields
}

// The messages are our own, so each case must be refused at the fields at which upstream's CRD refuses it.
func TestUpstreamsSuitesGetUpstreamsVerdicts(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	ourCRD, upstreamCRD := bothCRDs(t)
	cluster := borrowGuest(t).Client
	ours, upstream := serve(t, cluster, ourCRD, "ours.example.com"), serve(t, cluster, upstreamCRD, "upstream.example.com")
	files, err := filepath.Glob(testenv.UpstreamFile(t, "karpenter/*.testsuite.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	var cases []suiteCase
	for _, file := range files {
		var suite struct {
			Tests struct{ OnCreate, OnUpdate []suiteCase }
		}
		text, err := os.ReadFile(file)
		g.Expect(errors.Join(err, yaml.Unmarshal(text, &suite))).To(Succeed())
		cases = append(append(cases, suite.Tests.OnCreate...), suite.Tests.OnUpdate...)
	}
	g.Expect(len(cases)).To(BeNumerically(">=", 77))

	for _, test := range cases {
		stored, refusedAt := ours.run(test)
		_, wanted := upstream.run(test)
		g.Expect(refusedAt).To(Equal(wanted), test.Name)
		refused := len(refusedAt) > 0
		g.Expect(refused).To(Equal(test.ExpectedError != ""), test.Name)
		if test.Expected != "" {
			g.Expect(stored.Object["spec"]).To(Equal(ours.decode(test.Expected).Object["spec"]), test.Name)
		}
		if test.ExpectedError == "" {
			var class v1.OpenshiftEC2NodeClass
			text, err := stored.MarshalJSON()
			g.Expect(errors.Join(err, json.Unmarshal(text, &class))).To(Succeed())
			spec, err := json.Marshal(stored.Object["spec"])
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(json.Marshal(class.Spec)).To(MatchJSON(spec), "our Go type keeps all of: %s", test.Name)
		}
	}

	// Cases that the suites do not have, around the rules that are worded otherwise here.
	var specs []string
	for version := range strings.FieldsSeq("4.20.1-rc.1+b.2 4.20.1-01 4.20.1-0a 04.20.1 4.20.1. 4.20.1+ 4x20x1 4.20.1.1") {
		specs = append(specs, fmt.Sprintf("version: %q", version))
	}
	for _, soft := range []string{"5%", "15%", "%", "x%", "1Gi", "1Mi", "x"} {
		for _, hard := range []string{"10%", "%", "100Mi"} {
			specs = append(specs, fmt.Sprintf("kubelet: {evictionSoft: {pid.available: %q}, evictionHard: {pid.available: %q}, evictionSoftGracePeriod: {pid.available: 1s}}", soft, hard))
		}
	}
	specs = append(specs, "tags: {'': a}", "tags: {eks:eks-cluster-name: a}", "tags: {karpenter.sh/nodeclaim: a}", "tags: {karpenter.k8s.aws/ec2nodeclass: a}",
		"subnetSelectorTerms: [{id: subnet-1}, {id: subnet-2, tags: {a: b}}]", "subnetSelectorTerms: [{tags: {a: ''}}]",
		"securityGroupSelectorTerms: [{name: a, tags: {a: b}}]", "capacityReservationSelectorTerms: [{id: cr-1, instanceMatchCriteria: Open}]")
	for _, spec := range specs {
		test := suiteCase{Name: spec, Initial: "{kind: OpenshiftEC2NodeClass, spec: {" + spec + "}}"}
		_, refusedAt := ours.run(test)
		_, wanted := upstream.run(test)
		g.Expect(refusedAt).To(Equal(wanted), spec)
	}
}
