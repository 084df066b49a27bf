package nodeclass

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

// SubnetsConfigMap returns the subnets of the live classes as HyperShift reads them for PrivateLink.
// With none it has no data, and should not exist.
func SubnetsConfigMap(plane *hosted.Plane, classes []v1.OpenshiftEC2NodeClass) (*corev1.ConfigMap, error) {
	ids := sets.New[string]()
	for _, class := range classes {
		for _, subnet := range class.Status.Subnets {
			if class.DeletionTimestamp == nil {
				ids.Insert(subnet.ID)
			}
		}
	}
	configMap := &corev1.ConfigMap{ObjectMeta: plane.Owned(karpenter.KarpenterSubnetsConfigMapName)}
	configMap.Labels = map[string]string{"hypershift.openshift.io/managed-by": "karpenter", "hypershift.openshift.io/infra-id": plane.Spec.InfraID}
	if len(ids) == 0 {
		return configMap, nil
	}
	text, err := json.Marshal(sets.List(ids))
	configMap.Data = map[string]string{"subnetIDs": string(text)}
	return configMap, err
}
