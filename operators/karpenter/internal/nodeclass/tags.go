package nodeclass

import (
	"maps"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

// mergeTags returns the tags of a class's instances, and the keys, sorted, whose value in the class lost to the cluster's.
func mergeTags(class map[string]string, cluster []hosted.Tag) (merged map[string]string, lost []string) {
	merged = maps.Collect(maps.All(class))
	for _, tag := range cluster {
		own, contested := class[tag.Key]
		if contested && tag.Overridable() {
			continue
		}
		if merged[tag.Key] = tag.Value; contested && own != tag.Value {
			lost = append(lost, tag.Key)
		}
	}
	maps.DeleteFunc(merged, func(key, _ string) bool { return isReserved(key) })
	if len(merged) == 0 {
		merged = nil
	}
	slices.Sort(lost)
	return merged, lost
}

// isReserved reports whether Karpenter sets a tag itself, and refuses an EC2NodeClass that does.
func isReserved(key string) bool {
	return strings.HasPrefix(key, "kubernetes.io/cluster") ||
		slices.Contains([]string{awsv1.NodePoolTagKey, awsv1.NodeClaimTagKey, awsv1.NodeClassTagKey, awsv1.EKSClusterNameTagKey}, key)
}
