package karpenter

import (
	"context"
	"fmt"
	"os"
	"time"

	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// measureClasses gives one hosted cluster many classes at once, each with kubelet settings.
func (r *rig) measureClasses(ctx context.Context) error {
	var sample v1.OpenshiftEC2NodeClass
	content, err := os.ReadFile(testenv.RepoFile("manifests/karpenter/samples/class.yaml"))
	if err != nil {
		return err
	}
	if err := yaml.UnmarshalStrict(content, &sample); err != nil {
		return err
	}
	hosted, first, err := r.addCluster(ctx, "classes")
	if err != nil {
		return err
	}
	count, name := r.run.Sized(50), func(i int) string { return fmt.Sprint("class-", i) }
	began := time.Now()
	usage, err := report.Spent(r.operator, func() error {
		err := parallel.Each(ctx, 0, count, func(ctx context.Context, i int) error {
			class := sample.DeepCopy()
			class.Name = name(i)
			return hosted.Guest.Client.Create(ctx, class)
		})
		for i := 0; i < count && err == nil; i++ {
			_, err = awaitPublished(ctx, hosted.Guest, name(i))
		}
		return err
	})
	if err != nil {
		return err
	}
	r.run.Add(report.Row{Work: fmt.Sprintf("%d classes are created, until all are published", count), Ours: report.Seconds(time.Since(began)).Text})
	r.run.AddCost("Classes are published", count, "classes", usage)
	if err := pause(ctx, 3*time.Second); err != nil {
		return err
	}
	return r.measureRotation(ctx, hosted, first)
}
