package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// How OLM knows the two operators.
const (
	stockNUMAPackage  = "numaresources-operator"
	ourNUMAPackage    = "nodeworks-numaresources"
	ourNUMADeployment = "numaresources-operator"
)

const unattendedWarning = "Neither operator runs until OLM has installed the other. The exporters and the scheduler keep running."

// stockAbsentRefusal gives an order because OLM checks the stored resources against stock's CRD, and gives up for good if they fail.
const stockAbsentRefusal = "the stock operator is not installed, and no takeover has recorded its Subscription. " +
	"Set spec.imageSpec of any NUMAResourcesScheduler to stock's image, and only then subscribe to " + stockNUMAPackage + ", best in the exporters' namespace."

// numa is the two NUMA operators and the resources that they serve.
type numa struct {
	*cluster
	own, stock *rival
	// Either resource may be nil.
	exporters *numav1.NUMAResourcesOperator
	scheduler *numav1.NUMAResourcesScheduler
}

func (c *cluster) readNUMA(ctx context.Context, p *plan) (*numa, error) {
	ours, oursErr := c.ours(ctx, installed.NUMAResources)
	var named appsv1.DeploymentList
	if err := errors.Join(oursErr, c.list(ctx, "the stock operator's Deployments", &named, gather.Named(presence.StockDeployment))); err != nil {
		return nil, err
	}
	if len(ours) > 1 || len(named.Items) > 1 {
		return nil, fmt.Errorf("our operator is installed %d times and the stock one %d times; leave at most one of each", len(ours), len(named.Items))
	}
	var own, stock *program
	var errs [5]error
	if len(ours) > 0 {
		own = ours[0]
	}
	if len(named.Items) > 0 {
		stock, errs[0] = c.readProgram(ctx, named.Items[0].Namespace, presence.StockDeployment)
	}
	n := &numa{cluster: c}
	n.own, errs[1] = c.findRival(ctx, ourNUMAPackage, own)
	n.stock, errs[2] = c.findRival(ctx, stockNUMAPackage, stock)
	n.exporters, errs[3] = read(ctx, c, &numav1.NUMAResourcesOperator{Name: numav1.OperatorName})
	n.scheduler, errs[4] = read(ctx, c, &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName})
	for _, resource := range n.resources() {
		if numav1.PauseReconciliation.In(resource.GetAnnotations()) {
			p.refuse("%s has the annotation %s, so neither operator would act on it", c.describe(resource), numav1.PauseReconciliation.Key)
		}
	}
	return n, errors.Join(errs[:]...)
}

func (n *numa) resources() []client.Object {
	return slices.DeleteFunc([]client.Object{n.exporters, n.scheduler}, isNil)
}

func bindNUMATakeover(flags *pflag.FlagSet) planner {
	keepImage := flags.Bool("keep-scheduler-image", false, "Leave the scheduler on the image that spec.imageSpec names, in place of switching it to ours.")
	return func(ctx context.Context, c *cluster, p *plan) error {
		n, err := c.readNUMA(ctx, p)
		if err != nil {
			return err
		}
		comesByOLM := n.own.comingBy() != nil
		if !comesByOLM {
			c.requireOurs(p, installed.NUMAResources, slices.DeleteFunc([]*program{n.own.program}, func(one *program) bool { return one == nil }))
			n.own.planForgetting(p)
		}
		if err := n.planStoppingStock(ctx, p); err != nil {
			return err
		}
		if comesByOLM {
			p.warn(unattendedWarning)
			if err := n.own.planSubscribing(ctx, p, ourNUMADeployment); err != nil {
				return err
			}
		} else if !n.own.isManagedByOLM() {
			p.add(c.applyingOurCRDs())
		}
		if n.exporters != nil {
			p.add(waiting("Wait until our operator runs the exporters", n.adoptedByUs(n.exporters)).warn("The exporters restart. No node reboots."))
		}
		if n.scheduler == nil {
			return nil
		}
		if !*keepImage {
			if err := n.planOurSchedulerImage(p); err != nil {
				return err
			}
		}
		p.add(waiting("Wait until our operator runs the scheduler", n.adoptedByUs(n.scheduler)).warn(schedulerRestartsWarning))
		return nil
	}
}

func (n *numa) planStoppingStock(ctx context.Context, p *plan) error {
	if n.stock.isManagedByOLM() || n.stock.removed != nil {
		steps, err := n.stock.unsubscribing(ctx)
		if p.add(steps...); err != nil {
			return err
		}
	}
	if stock := n.stock.program; stock != nil && stock.csv == nil {
		p.add(n.stopping(stock)...)
	}
	p.add(waiting("Wait until the stock operator has stopped, and its Lease has expired", func(ctx context.Context) error {
		snapshot, err := installed.Read(ctx, n, installed.NUMAResources)
		if err != nil {
			return err
		}
		if sign := snapshot.StockNUMAOperator(); sign != nil {
			return pendingf("our operator stands by because of %s", sign.Evidence)
		}
		return nil
	}))
	return nil
}

func bindNUMAHandback(flags *pflag.FlagSet) planner {
	image := flags.String("scheduler-image", "", "Stock's scheduler image, if no takeover has recorded it, or to use another.")
	return func(ctx context.Context, c *cluster, p *plan) error {
		n, err := c.readNUMA(ctx, p)
		if err != nil {
			return err
		}
		reboots, err := n.rebootWarnings(ctx)
		if err != nil {
			return err
		}
		coming, stock := n.stock.comingBy(), n.stock.program
		if coming == nil && stock == nil {
			p.refuse("%s", strings.Join(append([]string{stockAbsentRefusal}, reboots...), " "))
			return nil
		}
		p.warnings = append(p.warnings, reboots...)
		if coming == nil && workload.Replicas(stock.Deployment) > 0 {
			c.requireReady(p, "the stock operator", stock)
		}
		n.warnOfExporterImage(p)
		if n.scheduler != nil {
			if err := n.planStockSchedulerImage(p, *image); err != nil {
				return err
			}
		}
		if coming != nil {
			return errors.Join(n.planSubscribingToStock(ctx, p), n.planStockWorkloads(ctx, p, coming.Namespace))
		}
		n.stock.planForgetting(p)
		p.add(c.resuming(stock)...)
		p.add(c.awaitingPod(stock.Deployment))
		return n.planStockWorkloads(ctx, p, stock.Namespace)
	}
}

// planSubscribingToStock removes ours first only if OLM would otherwise not install stock.
func (n *numa) planSubscribingToStock(ctx context.Context, p *plan) error {
	if n.own.isManagedByOLM() || n.own.removed != nil {
		steps, err := n.own.unsubscribing(ctx)
		if err != nil {
			return err
		}
		p.add(steps...)
		p.warn(unattendedWarning)
		if own := n.own.program; own != nil && own.csv != nil {
			p.add(n.awaitingNoPod(own.Deployment))
		}
	}
	return n.stock.planSubscribing(ctx, p, presence.StockDeployment)
}

func (n *numa) warnOfExporterImage(p *plan) {
	if n.exporters != nil && n.exporters.Spec.ExporterImage != "" {
		p.warn("%s names the exporter image %s in spec.imageSpec, which stays. Stock refuses that unless it has EXPORTER_IMAGE_RESTRICTION=false.",
			n.describe(n.exporters), n.exporters.Spec.ExporterImage)
	}
}
