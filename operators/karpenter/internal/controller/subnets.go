package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

func (s *session) setUpSubnets() error {
	return s.newController("subnets", 1).
		WatchesRawSource(s.planeEdits(toWholeCluster)).
		WatchesRawSource(s.inManagement(&corev1.ConfigMap{}, toWholeCluster, withName(karpenter.KarpenterSubnetsConfigMapName))).
		WatchesRawSource(s.inGuest(&v1.OpenshiftEC2NodeClass{}, toWholeCluster)).
		Complete(s.withPlane(func(ctx context.Context, plane *hosted.Plane, _ string) (time.Duration, error) {
			if plane.ClassesOverridden() {
				return 0, nil
			}
			return 0, s.syncSubnets(ctx, plane, "")
		}))
}

// syncSubnets leaves out the class named gone, of whose deletion the cache may not know yet.
func (s *session) syncSubnets(ctx context.Context, plane *hosted.Plane, gone string) error {
	s.subnetsMu.Lock()
	defer s.subnetsMu.Unlock()
	var classes v1.OpenshiftEC2NodeClassList
	if err := s.guest.GetCache().List(ctx, &classes, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the classes: %w", err)
	}
	configMap, err := nodeclass.SubnetsConfigMap(plane, slices.DeleteFunc(classes.Items, func(class v1.OpenshiftEC2NodeClass) bool { return class.Name == gone }))
	if err != nil {
		return err
	}
	if len(configMap.Data) == 0 {
		_, err = s.applier.Delete(ctx, configMap, fromHyperShift()...)
	} else {
		_, err = s.applier.Apply(ctx, configMap, fromHyperShift()...)
	}
	return err
}
