package handover

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// subscriptionRecord, followed by a package's name, holds a deleted Subscription as JSON. It is on the
// Subscription's namespace, which the way back needs anyway for its OperatorGroup.
const subscriptionRecord = recordPrefix + "subscription."

// catalogReady is the state of a CatalogSource that OLM can ask.
const catalogReady = "READY"

// rival is one of two operators that OLM lets own the same CRDs only in turn. Each field may be nil.
type rival struct {
	*cluster
	olmPackage string
	program    *program
	// subscription is in the cluster, and removed is one that a step has recorded.
	subscription, removed *olm.Subscription
}

// recordedSubscription is what it takes to subscribe again.
type recordedSubscription struct {
	Name        string                `json:"name"`
	Labels      map[string]string     `json:"labels,omitempty"`
	Annotations map[string]string     `json:"annotations,omitempty"`
	Spec        *olm.SubscriptionSpec `json:"spec"`
}

// subscriptionIn returns nil for a text that is no record.
func subscriptionIn(namespace, text string) *olm.Subscription {
	var record recordedSubscription
	if err := json.Unmarshal([]byte(text), &record); err != nil || record.Spec == nil {
		return nil
	}
	return &olm.Subscription{Namespace: namespace, Name: record.Name, Labels: record.Labels, Annotations: record.Annotations, Spec: record.Spec}
}

func (c *cluster) findRival(ctx context.Context, olmPackage string, found *program) (*rival, error) {
	r := &rival{cluster: c, olmPackage: olmPackage, program: found}
	var subscriptions olm.SubscriptionList
	if err := c.list(ctx, "Subscriptions", &subscriptions); err != nil {
		return nil, err
	}
	for i := range subscriptions.Items {
		if one := &subscriptions.Items[i]; one.Spec != nil && one.Spec.Package == olmPackage {
			if r.subscription != nil {
				return nil, fmt.Errorf("%s and %s both subscribe to %s; delete one", c.describe(r.subscription), c.describe(one), olmPackage)
			}
			r.subscription = one
		}
	}
	var namespaces metav1.PartialObjectMetadataList
	namespaces.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	if err := c.list(ctx, "namespaces", &namespaces); err != nil {
		return nil, err
	}
	for _, namespace := range namespaces.Items {
		if text, recorded := namespace.Annotations[r.recordKey()]; recorded && namespace.DeletionTimestamp == nil {
			if r.removed = subscriptionIn(namespace.Name, text); r.removed == nil {
				return nil, fmt.Errorf("annotation %s of Namespace %s is not a Subscription; remove it", r.recordKey(), namespace.Name)
			}
		}
	}
	return r, nil
}

func (r *rival) recordKey() string { return subscriptionRecord + r.olmPackage }

func (r *rival) isManagedByOLM() bool {
	return r.subscription != nil || r.program != nil && r.program.csv != nil
}

// comingBy returns the Subscription through which OLM has yet to install the operator, or nil.
// A ClusterServiceVersion whose Subscription was deleted does not count as installed: OLM gives it to no other.
func (r *rival) comingBy() *olm.Subscription {
	switch {
	case r.program == nil:
		return cmp.Or(r.subscription, r.removed)
	case r.subscription == nil && r.program.csv != nil:
		return r.removed
	}
	return nil
}

// unsubscribing removes the operator, but neither its CRDs nor what it runs.
func (r *rival) unsubscribing(ctx context.Context) ([]step, error) {
	var steps []step
	if r.subscription != nil {
		record := recordedSubscription{Name: r.subscription.Name, Labels: r.subscription.Labels, Annotations: r.subscription.Annotations, Spec: r.subscription.Spec.DeepCopy()}
		// The way back leads to the version that ran, not to the one that the Subscription began with.
		record.Spec.StartingCSV = cmp.Or(r.subscription.Status.InstalledCSV, record.Spec.StartingCSV)
		text, err := json.Marshal(record)
		if err != nil {
			return nil, err
		}
		steps = append(steps, editing(r.cluster, "Record "+r.describe(r.subscription)+" on its namespace", &corev1.Namespace{ObjectMeta: named("", r.subscription.Namespace)},
			func(namespace *corev1.Namespace) error {
				metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, r.recordKey(), string(text))
				return nil
			}), r.deleting(r.subscription))
	}
	csv, err := r.installedVersion(ctx)
	if csv == nil {
		return steps, err
	}
	removal := r.deleting(csv)
	if r.subscription == nil && r.removed == nil {
		removal = removal.warn("%s has no Subscription to record. To come back, install it again yourself.", r.describe(csv))
	}
	return append(steps, removal), nil
}

// installedVersion also finds a ClusterServiceVersion that has no Deployment yet.
func (r *rival) installedVersion(ctx context.Context) (*olm.ClusterServiceVersion, error) {
	switch {
	case r.program != nil && r.program.csv != nil:
		return r.program.csv, nil
	case r.subscription != nil && r.subscription.Status.InstalledCSV != "":
		return read(ctx, r.cluster, &olm.ClusterServiceVersion{ObjectMeta: named(r.subscription.Namespace, r.subscription.Status.InstalledCSV)})
	case r.removed != nil && r.removed.Spec.StartingCSV != "":
		return read(ctx, r.cluster, &olm.ClusterServiceVersion{ObjectMeta: named(r.removed.Namespace, r.removed.Spec.StartingCSV)})
	}
	return nil, nil
}

// planSubscribing has OLM install the operator, as the Deployment of that name, if its catalog is there to be asked.
func (r *rival) planSubscribing(ctx context.Context, p *plan, deployment string) error {
	coming := r.comingBy()
	source := &olm.CatalogSource{ObjectMeta: named(coming.Spec.CatalogSourceNamespace, coming.Spec.CatalogSource)}
	catalog, err := read(ctx, r.cluster, source)
	if err != nil {
		return err
	}
	if catalog == nil || catalog.Status.GRPCConnectionState == nil || catalog.Status.GRPCConnectionState.LastObservedState != catalogReady {
		p.refuse("%s, from which OLM would install %s, is missing or not ready", r.describe(source), r.olmPackage)
	}
	if err := r.checkInstallPlan(coming); err != nil {
		p.refuse("%v", err)
	}
	if r.subscription == nil {
		p.warn("%s must still offer the recorded channel and version (%s %s). If it does not, edit the Subscription while this waits.",
			r.describe(source), coming.Spec.Channel, coming.Spec.StartingCSV)
		orphan, err := r.installedVersion(ctx)
		if err != nil {
			return err
		}
		if orphan != nil {
			p.add(r.deleting(orphan))
		}
		p.add(r.creating("Create "+r.describe(coming)+" as it was recorded", coming))
	}
	r.planForgetting(p)
	if coming.Spec.InstallPlanApproval == olm.ApprovalManual {
		p.warn("%s has manual approval: approve its InstallPlan while this waits.", r.describe(coming))
	}
	p.add(waiting("Wait until OLM has installed "+r.olmPackage, func(ctx context.Context) error { return r.checkInstalled(ctx, coming, deployment) }))
	return nil
}

// planForgetting drops a record that has done its job.
func (r *rival) planForgetting(p *plan) {
	if r.removed != nil {
		p.add(editing(r.cluster, "Remove the record of "+r.describe(r.removed), &corev1.Namespace{ObjectMeta: named("", r.removed.Namespace)},
			func(namespace *corev1.Namespace) error {
				delete(namespace.Annotations, r.recordKey())
				return nil
			}))
	}
}

func (r *rival) checkInstalled(ctx context.Context, like *olm.Subscription, deployment string) error {
	found, err := r.readProgram(ctx, like.Namespace, deployment)
	if err != nil || found != nil && found.isReady() {
		return err
	}
	subscription, err := read(ctx, r.cluster, like)
	if err != nil {
		return err
	}
	if subscription == nil {
		return stuckf("%s is gone", r.describe(like))
	}
	if err := r.checkInstallPlan(subscription); err != nil {
		return err
	}
	for _, kind := range []olm.SubscriptionConditionType{olm.SubscriptionResolutionFailed, olm.SubscriptionInstallPlanPending} {
		if condition := subscription.Status.GetCondition(kind); condition.Status == corev1.ConditionTrue {
			return pendingf("%s has %s: %s", r.describe(like), kind, cmp.Or(condition.Message, condition.Reason))
		}
	}
	return pendingf("Deployment %s/%s has no ready pod", like.Namespace, deployment)
}

// checkInstallPlan returns an error for a failed one, which OLM never tries again.
func (r *rival) checkInstallPlan(subscription *olm.Subscription) error {
	if failed := subscription.Status.GetCondition(olm.SubscriptionInstallPlanFailed); failed.Status == corev1.ConditionTrue {
		return stuckf("the InstallPlan of %s has failed (%s); mend the cause, delete the Subscription and its ClusterServiceVersion, and subscribe again",
			r.describe(subscription), cmp.Or(failed.Message, failed.Reason))
	}
	return nil
}
