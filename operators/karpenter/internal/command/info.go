package command

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

var info = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "karpenter_operator_info",
	Help: "1, with the operator's image and build.",
}, []string{"image", "goVersion", "goArch"})

// publishInfo sets the metric by which HyperShift's dashboards know the operator.
func publishInfo(ctx context.Context, management client.Reader) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var pod corev1.Pod
	if key := (client.ObjectKey{Namespace: os.Getenv("MY_NAMESPACE"), Name: os.Getenv("MY_NAME")}); key.Name != "" {
		if err := management.Get(ctx, key, &pod); err != nil {
			klog.ErrorS(err, "Cannot read the operator's own pod, so its image is not reported")
		}
	}
	image := workload.Container(pod.Spec.Containers, controller.Name).Image
	info.WithLabelValues(image, runtime.Version(), runtime.GOARCH).Set(1)
}
