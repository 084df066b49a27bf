package approver

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	// lookupSpacing gathers the nodes of a scale-up into few calls, and is the longest that one waits for its call.
	lookupSpacing = 450 * time.Millisecond
	// maxLookupDelay is where the delay stops doubling while EC2 has nothing new to say.
	maxLookupDelay = 30 * time.Second
	lookupTimeout  = 20 * time.Second
	// trustPeriod is how long an answer holds: an instance can end, and pass its name and addresses on.
	trustPeriod = time.Minute
)

// providerID admits no wildcard, which EC2's filter would expand, and no ID so long that EC2 would refuse a call for many.
var providerID = regexp.MustCompile(`^aws://.*/(i-[0-9a-z]{1,64})$`)

// Judge matches CSRs with the instances of NodeClaims, for one cluster and one caller at a time.
type Judge struct {
	describe Describe
	parsed   map[types.UID]parsed
	known    map[string]answer

	lastLookup time.Time
	delay      time.Duration
	// asked holds the CSRs and instances that the last lookup was for.
	asked sets.Set[string]
}

type parsed struct {
	request *Request
	err     error
}

type answer struct {
	Instance
	at time.Time
}

// NewJudge returns a Judge that knows no instance yet.
func NewJudge(describe Describe) *Judge {
	return &Judge{describe: describe, known: map[string]answer{}}
}

// Verdict is the decision on a CSR. One that has none may be of a node that is not Karpenter's, or not known yet.
type Verdict struct {
	CSR *certificatesv1.CertificateSigningRequest
	// Claim and Instance are set if it is to be approved, and else Fault is.
	Claim, Instance string
	Fault           error
}

// Round is the outcome of one look at a cluster.
type Round struct {
	Verdicts []Verdict
	// RecheckIn, unless 0, is when a Fault should be judged again: an instance can gain an address.
	RecheckIn time.Duration
	// waiting are the CSRs without a verdict, and unknown the instances that might be theirs.
	waiting, unknown sets.Set[string]
}

// Decide judges Pending CSRs by what is known, with no call to EC2.
func (j *Judge) Decide(csrs []*certificatesv1.CertificateSigningRequest, claims []karpv1.NodeClaim, now time.Time) Round {
	maps.DeleteFunc(j.known, func(_ string, known answer) bool { return now.Sub(known.at) > trustPeriod })
	round := Round{waiting: sets.New[string](), unknown: sets.New[string]()}
	index := j.index(claims)
	remembered := j.parsed
	j.parsed = make(map[types.UID]parsed, len(csrs))
	for _, csr := range csrs {
		// A CSR's spec never changes, and checking its signature is the costly part.
		content, seen := remembered[csr.UID]
		if !seen {
			content.request, content.err = Parse(csr)
		}
		if j.parsed[csr.UID] = content; content.err != nil {
			round.Verdicts = append(round.Verdicts, Verdict{CSR: csr, Fault: content.err})
			continue
		}
		found, matched := index.joining[content.request.Node]
		if content.request.Serving {
			found, matched = index.registered[content.request.Node]
		}
		instance, known := j.known[found.instance]
		switch {
		case known:
			verdict := Verdict{CSR: csr, Fault: content.request.CheckAgainst(instance.Instance)}
			if verdict.Fault == nil {
				verdict.Claim, verdict.Instance = found.claim, found.instance
			} else {
				round.RecheckIn = max(round.RecheckIn, instance.at.Add(trustPeriod).Sub(now)+time.Second)
			}
			round.Verdicts = append(round.Verdicts, verdict)
			continue
		case matched:
			round.unknown.Insert(found.instance)
		case content.request.Serving:
			continue // only a claim that takes its name can change that
		}
		round.waiting.Insert(string(csr.UID))
	}
	if len(round.waiting) > 0 {
		round.unknown.Insert(index.nameless...)
	}
	return round
}

type candidate struct{ claim, instance string }

type claimIndex struct {
	// joining has the claims without a Node, by their instance's name. registered has the others, by their Node's.
	joining, registered map[string]candidate
	// nameless are the instances of joining claims that EC2 has yet to describe.
	nameless []string
}

func (j *Judge) index(claims []karpv1.NodeClaim) claimIndex {
	index := claimIndex{joining: map[string]candidate{}, registered: map[string]candidate{}}
	for i := range claims {
		claim := &claims[i]
		id := providerID.FindStringSubmatch(claim.Status.ProviderID)
		if id == nil {
			continue
		}
		found := candidate{claim: claim.Name, instance: id[1]}
		instance, known := j.known[found.instance]
		switch {
		case claim.Status.NodeName != "":
			// A new node can have the address, and so the name, of one whose claim is still going.
			if _, taken := index.registered[claim.Status.NodeName]; !taken || claim.DeletionTimestamp == nil {
				index.registered[claim.Status.NodeName] = found
			}
		case claim.DeletionTimestamp != nil:
		case known:
			index.joining[instance.PrivateDNSName] = found
		default:
			index.nameless = append(index.nameless, found.instance)
		}
	}
	return index
}

// NextLookup returns how long until EC2 should be asked about a round, and false if it need not be.
func (j *Judge) NextLookup(round Round, now time.Time) (time.Duration, bool) {
	delay := j.delay
	if j.isNews(round) {
		delay = lookupSpacing
	}
	return max(0, j.lastLookup.Add(delay).Sub(now)), len(round.unknown) > 0
}

func (j *Judge) isNews(round Round) bool {
	return !j.asked.IsSuperset(round.waiting) || !j.asked.IsSuperset(round.unknown)
}

// LookUp asks EC2 about all of a round's instances at once.
func (j *Judge) LookUp(ctx context.Context, round Round, now time.Time) error {
	if j.delay = min(2*j.delay, maxLookupDelay); j.isNews(round) {
		j.delay = lookupSpacing
	}
	j.lastLookup, j.asked = now, round.waiting.Union(round.unknown)
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	instances, err := j.describe(ctx, slices.Sorted(maps.Keys(round.unknown)))
	for _, instance := range instances {
		j.known[instance.ID] = answer{Instance: instance, at: now}
	}
	return err
}
