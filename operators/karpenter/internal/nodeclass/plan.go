// Package nodeclass works out what an OpenshiftEC2NodeClass needs in the two clusters, and what to report of it.
package nodeclass

import (
	"cmp"
	"errors"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

// The marks on a class, which are those of HyperShift's operator.
const (
	HashAnnotation   = "hypershift.openshift.io/nodeClassCurrentConfigVersion"
	Finalizer        = "hypershift.openshift.io/ec2-nodeclass-finalizer"
	KubeletFinalizer = "hypershift.openshift.io/karpenter-kubelet-config-finalizer"
)

// Request is all that a Plan is made from.
type Request struct {
	*hosted.Inputs
	Class *v1.OpenshiftEC2NodeClass
	// Existing is the class's EC2NodeClass, or nil.
	Existing *awsv1.EC2NodeClass
	Releases release.Source
	// IgnitionEndpoint and ControlPlaneOperatorImage are "" while they are not known.
	IgnitionEndpoint, ControlPlaneOperatorImage string
	Now                                         time.Time
	// AssumeBuilt publishes a new config without the ignition server's word.
	AssumeBuilt bool
	// Refused, if set, is why Karpenter would not take the EC2NodeClass of the wanted config.
	Refused error
}

// Plan is what to write for a class, in the order in which to write it.
//
// It has up to two generations: the published one, which instances boot from, and the wanted one,
// which takes its place once the ignition server has built it. Whatever is in the way of the
// wanted one, the published one goes on being rotated.
type Plan struct {
	Request

	// Tokens are the token Secrets to keep. One without a resourceVersion is new.
	Tokens []*corev1.Secret
	// Published has its user-data Secret as that should be. Its Hash is "" while there is nothing to boot from.
	Published ignition.Generation
	// EC2NodeClass is nil while nothing is published.
	EC2NodeClass *awsv1.EC2NodeClass
	// Retired are the generations whose token is to expire and whose user data is to go.
	Retired []ignition.Generation

	// Obstacle is why the class's present config is not the published one: nil, release.ErrPending or a *condition.RefusalError.
	Obstacle error
	// Invalid is set if the class itself is at fault.
	Invalid bool
	// RecheckIn is when a pause ends, or 0.
	RecheckIn time.Duration

	pool            ignition.Pool
	current, wanted ignition.Generation
	// release is the wanted image, if known. versionErr is why spec.version gives none.
	release    string
	versionErr error
}

// NewPlan makes the plan for a class that is not being deleted.
func NewPlan(request Request) *Plan {
	p := &Plan{Request: request, pool: ignition.NewPool(request.Inputs, request.Class)}
	p.current = p.currentGeneration()
	if p.Obstacle = p.prepare(); p.Obstacle == nil {
		p.Obstacle = p.publish(p.wanted)
	}
	if p.Published.Hash == "" && p.current.HasToken() {
		if p.wanted.Hash != p.current.Hash {
			p.Tokens = append(p.Tokens, p.pool.KeepToken(p.current.Token, nil))
		}
		p.Obstacle = cmp.Or(p.publish(p.current), p.Obstacle)
	}
	if rejection := p.Published.Rejection(); rejection != "" {
		p.Obstacle = rejected(rejection)
	}
	p.EC2NodeClass = p.ec2NodeClass()
	p.Retired = p.retired()
	return p
}

// PreviousHash returns the hash that was published before this plan, or "".
func (p *Plan) PreviousHash() string { return p.current.Hash }

// currentGeneration does not rest on the annotation alone, which replacing or copying a class can lose or bring along.
func (p *Plan) currentGeneration() ignition.Generation {
	if recorded := p.pool.Generation(p.Class.Annotations[HashAnnotation]); ignition.IsHash(recorded.Hash) && recorded.Exists() {
		return recorded
	}
	if p.Existing != nil {
		if hash := ignition.UserData(ptr.Deref(p.Existing.Spec.UserData, "")).Hash(); ignition.IsHash(hash) {
			return p.pool.Generation(hash)
		}
	}
	return ignition.Generation{}
}

// prepare finds the wanted generation and gives it a token. It returns nil if that generation can be published.
func (p *Plan) prepare() error {
	content, err := p.content()
	if err != nil {
		return err
	}
	wanted := p.pool.Choose(content.Config, content.Version, p.current)
	isNew := wanted.Hash != p.current.Hash
	if paused, remaining := hcp.Paused(p.HostedControlPlane, p.Now); paused && isNew {
		p.RecheckIn = remaining
		return condition.Refuse(v1.ReasonPaused, "no new config is published while the hosted cluster has spec.pausedUntil: %s", *p.Spec.PausedUntil)
	}
	if wanted.HasToken() {
		wanted.Token = p.pool.KeepToken(wanted.Token, content)
	} else if wanted.Token, err = p.pool.NewToken(wanted.Hash, *content, p.Now); err != nil {
		return refuseAs(v1.ReasonInvalidInput, err)
	}
	p.wanted, p.Tokens = wanted, append(p.Tokens, wanted.Token)
	switch {
	case p.Refused != nil:
		p.Invalid = true
		return p.Refused
	case !isNew || wanted.Built() || p.AssumeBuilt:
		return nil
	case wanted.Rejection() != "":
		return rejected(wanted.Rejection())
	}
	return condition.Refuse(v1.ReasonPayloadPending, "waiting for the ignition server to build config %s", wanted.Hash)
}

func rejected(why string) error {
	return condition.Refuse(v1.ReasonPayloadRejected, "the ignition server has no payload: %s", why)
}

// content returns what the class's nodes should now boot.
func (p *Plan) content() (*ignition.Content, error) {
	var releaseErr error
	if p.Class.Spec.Version == "" {
		p.release, releaseErr = p.followedRelease()
	} else {
		p.release, p.versionErr = p.pinnedRelease()
		releaseErr = refuseAs(v1.ReasonResolutionFailed, p.versionErr)
	}
	invalid := validate(p.Class)
	if p.Invalid = invalid != nil; p.Invalid || releaseErr != nil {
		return nil, cmp.Or(invalid, releaseErr)
	}
	facts, err := p.facts(p.release)
	if err != nil {
		return nil, err
	}
	if _, err := facts.BootImages(p.Region()); err != nil {
		return nil, refuseAs(v1.ReasonInvalidInput, err)
	}
	config, err := ignition.Render(ignition.Source{Inputs: p.Inputs, Class: p.Class, Release: facts, ControlPlaneOperatorImage: p.ControlPlaneOperatorImage})
	if err != nil {
		return nil, err
	}
	return &ignition.Content{Config: config, Release: p.release, Version: facts.Version}, nil
}

// publish makes a generation that has a token the one to boot from.
func (p *Plan) publish(generation ignition.Generation) (err error) {
	// A generation keeps the AMIs that it began with.
	amis := generation.AMIs()
	if len(amis) == 0 {
		facts, err := p.facts(generation.Release())
		if err != nil {
			return err
		}
		if amis, err = facts.BootImages(p.Region()); err != nil {
			return refuseAs(v1.ReasonInvalidInput, err)
		}
	}
	if generation.UserData, err = p.pool.UserDataSecret(generation, amis, p.IgnitionEndpoint); err != nil {
		return refuseAs(v1.ReasonInvalidInput, err)
	}
	p.Published = generation
	return nil
}

func (p *Plan) ec2NodeClass() *awsv1.EC2NodeClass {
	if p.Published.Hash == "" || p.Invalid {
		return p.RotatedOnly()
	}
	spec := translate(p.Class.Spec, p.Plane)
	if p.Existing != nil && p.Published.Hash != p.wanted.Hash {
		// Karpenter would replace the nodes for these at once, and again when they reach the config.
		spec.Kubelet = p.Existing.Spec.Kubelet
	}
	return p.withSpec(spec)
}

// RotatedOnly returns the existing EC2NodeClass with the published user data, for a class whose spec
// cannot be used. It is nil unless there are both.
func (p *Plan) RotatedOnly() *awsv1.EC2NodeClass {
	if p.Published.Hash == "" || p.Existing == nil {
		return nil
	}
	return p.withSpec(p.Existing.Spec)
}

func (p *Plan) withSpec(spec awsv1.EC2NodeClassSpec) *awsv1.EC2NodeClass {
	return &awsv1.EC2NodeClass{
		Name: p.Class.Name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(p.Class, v1.GroupVersionKind)},
		Spec: withBoot(spec, p.Published),
	}
}

func (p *Plan) retired() []ignition.Generation {
	if errors.Is(p.Obstacle, release.ErrPending) {
		return nil // any of them may turn out to be the wanted one
	}
	var retired []ignition.Generation
	for _, generation := range p.pool.Generations() {
		if generation.Hash != p.wanted.Hash && generation.Hash != cmp.Or(p.Published.Hash, p.current.Hash) {
			retired = append(retired, generation)
		}
	}
	return retired
}
