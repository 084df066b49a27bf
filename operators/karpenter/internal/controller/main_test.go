package controller_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

// guestCount bounds the tests that run at once. Starting a hosted cluster costs more than most tests, so they are lent out.
const guestCount = 4

var (
	// management has no kube-controller-manager: tests set each Deployment's status themselves.
	management *testenv.Cluster
	// guests holds the hosted clusters that no test has, and a nil for each that has yet to be started.
	guests = make(chan *sim.Guest, guestCount)
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(testenv.Patience)
	SetDefaultEventuallyPollingInterval(testenv.PollInterval)
	SetDefaultConsistentlyPollingInterval(testenv.PollInterval)
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	if management, err = testenv.Start(testenv.Options{AddToScheme: sim.Kinds}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, management.Stop()) }()
	if err := errors.Join(hypershift.Install(ctx, management), management.Install(ctx, "manifests/karpenter")); err != nil {
		return err
	}
	for range guestCount {
		guests <- nil
	}
	m.Run()
	for range guestCount {
		if guest := <-guests; guest != nil {
			err = errors.Join(err, guest.Stop())
		}
	}
	return err
}

// borrowGuest returns a hosted cluster that is empty, but for the CRDs and policy of an earlier test.
func borrowGuest(t *testing.T) *sim.Guest {
	t.Helper()
	guest := <-guests
	t.Cleanup(func() {
		defer func() { guests <- guest }()
		if guest != nil {
			NewWithT(t).Expect(empty(context.Background(), guest)).To(Succeed())
		}
	})
	if guest == nil {
		var err error
		guest, err = sim.StartGuest(t.Context())
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	}
	return guest
}

func empty(ctx context.Context, guest *sim.Guest) error {
	// Only this user may delete an EC2NodeClass.
	operator, err := client.New(guest.Operator, client.Options{Mapper: guest.Client.RESTMapper()})
	if err != nil {
		return err
	}
	for _, kind := range []schema.GroupVersionKind{
		v1.GroupVersionKind, hosted.AWSAPI.WithKind("EC2NodeClass"), hosted.CoreAPI.WithKind("NodePool"), hosted.CoreAPI.WithKind("NodeClaim"),
		corev1.SchemeGroupVersion.WithKind("Node"), certificatesv1.SchemeGroupVersion.WithKind("CertificateSigningRequest"), eventsv1.SchemeGroupVersion.WithKind("Event"),
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := operator.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for _, object := range list.Items {
			if len(object.GetFinalizers()) > 0 {
				err = errors.Join(err, operator.Patch(ctx, &object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
			}
			err = errors.Join(err, client.IgnoreNotFound(operator.Delete(ctx, &object)))
		}
	}
	return err
}
