package sim

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// FetchPayload does Ignition's part with an instance's user data, trusting only the authority named there.
func FetchPayload(ctx context.Context, userData string) (Payload, error) {
	pointer, err := ParsePayload([]byte(userData))
	if err != nil {
		return Payload{}, err
	}
	merge, authorities := pointer.Ignition.Config.Merge, pointer.Ignition.Security.TLS.CertificateAuthorities
	if len(merge) != 1 || len(authorities) != 1 {
		return Payload{}, errors.New("the user data does not have one source and one authority")
	}
	authority, err := decodeDataURL(*authorities[0].Source)
	if err != nil {
		return Payload{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, *merge[0].Source, http.NoBody)
	if err != nil {
		return Payload{}, err
	}
	if address, err := netip.ParseAddr(request.URL.Hostname()); err != nil || !address.IsLoopback() {
		return Payload{}, fmt.Errorf("a simulated instance cannot reach %s", request.URL.Host)
	}
	if request.Header, err = merge[0].HTTPHeaders.Parse(); err != nil {
		return Payload{}, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return Payload{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return Payload{}, errors.Join(err, fmt.Errorf("the ignition server answered %s", response.Status))
	}
	return ParsePayload(text)
}

// Join does what RHCOS and the kubelet would on a new instance: it fetches its payload, has its client
// CSR approved, registers a Node with the taints in the payload, and has its serving CSR approved.
func (g *Guest) Join(ctx context.Context, instance Instance) error {
	payload, err := FetchPayload(ctx, instance.UserData)
	if err != nil {
		return fmt.Errorf("booting %s: %w", instance.ID, err)
	}
	kubelet, err := payload.Kubelet()
	if err != nil {
		return err
	}
	if err := g.obtain(ctx, ClientApplication(instance)); err != nil {
		return err
	}
	node := NewNode(instance)
	node.Spec.Taints = kubelet.RegisterWithTaints
	if kubelet.MaxPods > 0 {
		node.Status.Capacity[corev1.ResourcePods] = *resource.NewQuantity(int64(kubelet.MaxPods), resource.DecimalSI)
	}
	core, err := corev1client.NewForConfig(g.as("system:node:"+node.Name, nodesGroup))
	if err != nil {
		return err
	}
	if _, err := core.Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("registering %s: %w", node.Name, err)
	}
	return g.obtain(ctx, ServingApplication(instance))
}

func (g *Guest) obtain(ctx context.Context, application Application) error {
	name, err := g.Apply(ctx, application)
	if err != nil {
		return err
	}
	return testenv.Await(ctx, "CSR "+name, func(ctx context.Context) error { return g.Approved(ctx, name) })
}

// NewNode returns an instance's Node, ready, as its kubelet and the cloud provider would leave it.
func NewNode(instance Instance) *corev1.Node {
	kind := instanceTypes[slices.IndexFunc(instanceTypes, func(kind instanceType) bool { return kind.name == instance.Type })]
	size := corev1.ResourceList{
		corev1.ResourceCPU: *resource.NewQuantity(int64(kind.cpus), resource.DecimalSI), corev1.ResourcePods: resource.MustParse("250"),
		corev1.ResourceMemory: *resource.NewQuantity(int64(kind.memoryMiB)<<20, resource.BinarySI), corev1.ResourceEphemeralStorage: resource.MustParse("120Gi"),
	}
	return &corev1.Node{
		Name: instance.Name(), Labels: map[string]string{
			corev1.LabelHostname: instance.Name(), corev1.LabelInstanceTypeStable: instance.Type, corev1.LabelTopologyZone: Zone,
		},
		Spec:   corev1.NodeSpec{ProviderID: instance.ProviderID()},
		Status: corev1.NodeStatus{Capacity: size, Allocatable: size, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

// RunPods does the rest of a kubelet's part until ctx ends: it reports a node's pods as running, and finishes their deletion.
func (g *Guest) RunPods(ctx context.Context, node string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// The next round makes up for any request that fails.
		var pods corev1.PodList
		_ = g.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node})
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil {
				_ = g.Client.Delete(ctx, &pod, client.GracePeriodSeconds(0))
			} else if pod.Status.Phase != corev1.PodRunning {
				pod.Status.Phase = corev1.PodRunning
				_ = g.Client.Status().Update(ctx, &pod)
			}
		}
	}, 250*time.Millisecond)
}

// Claim does Karpenter's part, where the real one does not run: it creates a NodeClaim of the default class for an instance.
// An instance with no ID gives a claim that has not been launched.
func (g *Guest) Claim(ctx context.Context, name string, instance Instance) error {
	claim := &karpv1.NodeClaim{Name: name, Spec: karpv1.NodeClaimSpec{
		NodeClassRef: &karpv1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: "default"},
		Requirements: []karpv1.NodeSelectorRequirementWithMinValues{},
	}}
	if err := g.Client.Create(ctx, claim); err != nil || instance.ID == "" {
		return err
	}
	return g.RecordLaunch(ctx, name, instance)
}

// RecordLaunch does Karpenter's part by naming an instance in a claim.
func (g *Guest) RecordLaunch(ctx context.Context, claim string, instance Instance) error {
	return g.patchClaim(ctx, claim, `{"status":{"providerID":%q,"capacity":{"cpu":"2"}}}`, instance.ProviderID())
}

// Register creates the Node of a claim's instance, and does Karpenter's part by labelling it and naming it in the claim.
func (g *Guest) Register(ctx context.Context, claim string, instance Instance) error {
	node := NewNode(instance)
	node.Labels[karpv1.NodePoolLabelKey] = "default"
	if err := g.Client.Create(ctx, node); err != nil {
		return err
	}
	return g.patchClaim(ctx, claim, `{"status":{"nodeName":%q}}`, node.Name)
}

func (g *Guest) patchClaim(ctx context.Context, name, format, value string) error {
	return g.Client.Status().Patch(ctx, &karpv1.NodeClaim{Name: name}, testenv.MergePatch(format, value))
}
