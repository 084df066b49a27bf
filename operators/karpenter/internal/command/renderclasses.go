package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

func (r *renderer) renderClasses(ctx context.Context) ([]client.Object, error) {
	var list v1.OpenshiftEC2NodeClassList
	if err := r.guest.List(ctx, &list); err != nil {
		return nil, err
	}
	classes, fallback := list.Items, nodeclass.Default(r.inputs.Plane)
	if i := slices.IndexFunc(classes, func(class v1.OpenshiftEC2NodeClass) bool { return class.Name == fallback.Name }); i >= 0 {
		classes[i].Spec = fallback.Spec
	} else {
		classes = slices.Insert(classes, 0, *fallback)
		classes[0].UID = r.futureUID
	}
	objects := []client.Object{fallback}
	for i := range classes {
		if classes[i].DeletionTimestamp != nil {
			r.warn("class %s is being deleted, and is left out", classes[i].Name)
			continue
		}
		rendered, err := r.renderClass(ctx, &classes[i])
		if err != nil {
			return nil, fmt.Errorf("rendering class %s: %w", classes[i].Name, err)
		}
		objects = append(objects, rendered...)
	}
	subnets, err := nodeclass.SubnetsConfigMap(r.inputs.Plane, classes)
	if err != nil {
		return nil, err
	}
	if len(subnets.Data) == 0 {
		r.unwanted = append(r.unwanted, subnets)
		return objects, nil
	}
	return append(objects, subnets), nil
}

func (r *renderer) renderClass(ctx context.Context, class *v1.OpenshiftEC2NodeClass) (objects []client.Object, err error) {
	request := nodeclass.Request{
		Inputs: r.inputs, Class: class, Releases: r.releases, Now: time.Now(), AssumeBuilt: true,
		IgnitionEndpoint: r.IgnitionEndpoint, ControlPlaneOperatorImage: cmp.Or(r.Component.ControlPlaneOperatorImage, r.HyperShiftOperatorImage),
	}
	if request.Existing, err = operator.Find[awsv1.EC2NodeClass](ctx, r.guest, "", class.Name); err != nil {
		return nil, err
	}
	plan := nodeclass.NewPlan(request)
	if refusal := condition.RefusalIn(plan.Obstacle); refusal != nil {
		if held := refusal.Reason == v1.ReasonUpgradeInProgress || refusal.Reason == v1.ReasonPaused; !held || plan.EC2NodeClass == nil {
			return nil, refusal
		}
		r.warn("class %s: %v", class.Name, refusal)
	}
	if before := plan.PreviousHash(); before != "" && before != plan.Published.Hash {
		r.warn("class %s would go from config %s to %s, which replaces its nodes", class.Name, before, plan.Published.Hash)
	}
	r.retire(plan)
	if class.Spec.Kubelet.IsZero() {
		r.unwanted = append(r.unwanted, &corev1.ConfigMap{ObjectMeta: r.inputs.Owned(karpenter.KarpenterNodeClassKubeletConfigName(class.Name))})
	} else {
		configMap, err := ignition.KubeletConfigMap(r.inputs.Plane, class)
		if err != nil {
			return nil, err
		}
		objects = append(objects, configMap)
	}
	for _, token := range plan.Tokens {
		objects = append(objects, token)
	}
	return append(objects, plan.Published.UserData, plan.EC2NodeClass), nil
}

func (r *renderer) retire(plan *nodeclass.Plan) {
	for _, generation := range plan.Retired {
		if generation.Token != nil {
			r.expiring = append(r.expiring, ignition.ExpireToken(generation.Token, plan.Now))
		}
		if generation.UserData != nil {
			r.unwanted = append(r.unwanted, &corev1.Secret{ObjectMeta: r.inputs.Owned(generation.UserData.Name)})
		}
	}
}
