package nodeclass_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

const expiry = hyperv1.IgnitionServerTokenExpirationTimestampAnnotation

var versions = []string{sim.Version, "4.21.4"}

func newRequest(g Gomega, planePatch string) nodeclass.Request {
	inputs, err := sim.NewInputs(planePatch)
	g.Expect(err).NotTo(HaveOccurred())
	return nodeclass.Request{
		Inputs: inputs, Class: &v1.OpenshiftEC2NodeClass{Name: "tuned"},
		Releases: sim.Catalog(versions...), IgnitionEndpoint: "ignition.example.com", Now: time.Unix(1e9, 0),
	}
}

// world is a class's two clusters in memory.
type world struct {
	Gomega
	nodeclass.Request
	rotations int
}

// pass writes a plan in the controller's order, and stops after some of its five steps as a crash would.
func (w *world) pass(steps int) {
	plan := nodeclass.NewPlan(w.Request)
	published := plan.Published.Hash != ""
	for _, token := range plan.Tokens {
		w.Secrets[token.Name] = token
	}
	if published && steps > 1 {
		w.Secrets[plan.Published.UserData.Name] = plan.Published.UserData
	}
	if published && steps > 2 {
		w.Class.Annotations = map[string]string{nodeclass.HashAnnotation: plan.Published.Hash}
	}
	if published && steps > 3 {
		w.Existing = plan.EC2NodeClass
	}
	if steps > 4 {
		for _, retired := range plan.Retired {
			if retired.Token != nil {
				w.Secrets[retired.Token.Name] = ignition.ExpireToken(retired.Token, w.Now)
			}
			if retired.UserData != nil {
				delete(w.Secrets, retired.UserData.Name)
			}
		}
	}
}

func (w *world) eachToken(do func(*corev1.Secret)) {
	for _, generation := range ignition.NewPool(w.Inputs, w.Class).Generations() {
		if generation.Token != nil {
			do(generation.Token)
		}
	}
}

func (w *world) build() {
	w.eachToken(func(token *corev1.Secret) { token.Data["reason"] = []byte(hyperv1.AsExpectedReason) })
}

func (w *world) settle() {
	w.pass(5)
	w.build()
	w.pass(5)
}

func (w *world) userData() ignition.UserData { return ignition.UserData(*w.Existing.Spec.UserData) }

func (w *world) token() *corev1.Secret {
	return ignition.NewPool(w.Inputs, w.Class).Generation(w.userData().Hash()).Token
}

// asked is what a user or an upgrade has asked of the nodes.
func (w *world) asked() string { return fmt.Sprint(w.Class.Spec.Kubelet.MaxPods, w.Spec.ReleaseImage) }

func (w *world) upgrade(version string, state configv1.UpdateState) {
	w.Spec.ReleaseImage = sim.ReleaseImage(version)
	sim.RecordUpdate(w.HostedControlPlane, version, state)
}

func TestNodesAreReplacedOnlyForWhatWasAskedAndCanAlwaysBoot(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, func(t *rapid.T) {
		w := &world{Gomega: NewWithT(t)}
		w.Request = newRequest(w, "")
		w.settle()
		hashOf, hash := map[string]string{w.asked(): w.userData().Hash()}, w.userData().Hash()
		// since holds all that has been asked while the hash has been what it is, or on its way.
		since := map[string]bool{w.asked(): true}
		t.Repeat(map[string]func(*rapid.T){
			"edit":    func(t *rapid.T) { w.Class.Spec.Kubelet.MaxPods = rapid.Int32Range(0, 2).Draw(t, "maxPods") },
			"upgrade": func(t *rapid.T) { w.upgrade(rapid.SampledFrom(versions).Draw(t, "version"), configv1.CompletedUpdate) },
			"pass":    func(t *rapid.T) { w.pass(rapid.IntRange(1, 5).Draw(t, "steps")) },
			"build":   func(*rapid.T) { w.build() },
			"outage":  func(*rapid.T) { w.Releases = release.Catalog{} },
			"replace": func(*rapid.T) { w.Class.Annotations = nil },
			"rotate": func(*rapid.T) {
				w.rotations++
				w.token().Data["token"] = fmt.Append(nil, w.rotations)
				w.pass(5)
				w.Expect(w.token().Data["token"]).To(BeEquivalentTo(w.userData().Token()))
			},
			"expire": func(*rapid.T) {
				w.eachToken(func(token *corev1.Secret) {
					if token.Annotations[expiry] != "" {
						delete(w.Secrets, token.Name)
					}
				})
			},
			"settle": func(*rapid.T) {
				w.Releases = sim.Catalog(versions...)
				w.settle()
				for asked, known := range hashOf {
					sameHash := w.userData().Hash() == known
					w.Expect(sameHash).To(Equal(asked == w.asked()))
				}
				hashOf[w.asked()], hash, since = w.userData().Hash(), w.userData().Hash(), map[string]bool{}
				w.eachToken(func(token *corev1.Secret) {
					w.Expect(metav1.HasAnnotation(token.ObjectMeta, expiry)).To(Equal(token != w.token()))
				})
			},
			"": func(*rapid.T) {
				if since[w.asked()] = true; len(since) == 1 {
					w.Expect(w.userData().Hash()).To(Equal(hash))
				}
				w.Expect(w.token()).To(And(HaveField("Data", HaveKey("reason")), HaveField("Annotations", Not(HaveKey(expiry)))))
				w.Expect(w.Existing.Spec.AMISelectorTerms[0].ID).To(Equal(sim.AMI(string(w.token().Data["release-version"]), "x86_64")))
			},
		})
	})
}

func TestAFingerprintOfAnotherSchemeIsAdoptedAgain(t *testing.T) {
	w := &world{Gomega: NewWithT(t)}
	w.Request = newRequest(w, "")
	w.settle()
	before := w.Existing.Spec
	w.token().Annotations[ignition.FingerprintAnnotation] = "0:from-an-older-operator"
	w.ConfigMaps["ignition-config-fips"].Data["config"] = sim.MachineConfig("30-fips", "seen-otherwise-then")
	w.settle()
	w.Expect(w.Existing.Spec).To(Equal(before))
	w.Expect(w.token().Annotations[ignition.FingerprintAnnotation]).To(HavePrefix("1:"))
}

func TestAHostedClustersUserCannotChooseTheReleaseOrAnothersSecret(t *testing.T) {
	w := &world{Gomega: NewWithT(t)}
	w.Request = newRequest(w, "")
	// A HyperShift NodePool can be named tuned-karpenter too.
	others := &corev1.Secret{Name: "token-tuned-karpenter-1a2b3c4d", Data: map[string][]byte{"token": []byte("theirs")}}
	w.Secrets[others.Name] = others.DeepCopy()
	w.Class.Annotations = map[string]string{nodeclass.HashAnnotation: "1a2b3c4d"}
	w.Class.Spec.Version, w.Class.Status = sim.Version, v1.OpenshiftEC2NodeClassStatus{Version: sim.Version, ReleaseImage: "mirror.example/theirs"}
	w.settle()
	w.Expect(w.token().Data["release"]).To(BeEquivalentTo(sim.ReleaseImage(sim.Version)))
	w.Expect(w.Secrets[others.Name]).To(Equal(others))
}
