package handover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// The stock controller is one container of a Deployment, which another Deployment keeps as it is.
const (
	stockContainer     = "machineset-controller"
	machineControllers = "machine-api-controllers"
	machineAPIOperator = "machine-api-operator"
)

// leaseAttempts is enough: ours looks at the Lease more than ten times as often as stock.
const leaseAttempts = 3

const leaseGapWarning = "No MachineSet is scaled until stock's Lease expires, about two minutes after its pod ends. The other controllers in that pod restart."

func bindMachineSetTakeover(flags *pflag.FlagSet) planner {
	replace := flags.Bool("replace-stock", false, "Remove the stock controller in place of sharing its Lease. This loses the webhooks and blocks upgrades.")
	return func(ctx context.Context, c *cluster, p *plan) error {
		ours, err := c.ours(ctx, installed.MachineSet)
		if err != nil {
			return err
		}
		stock, err := read(ctx, c, deploymentNamed(machineset.StockNamespace, machineControllers))
		if err != nil {
			return err
		}
		c.requireOurs(p, installed.MachineSet, ours)
		for _, one := range ours {
			s := one.settings()
			sharesLease := s.leaderElect && s.serves(machineset.StockNamespace) && (s.leaseNamespace == "" || s.leaseNamespace == machineset.StockNamespace)
			if s.observeOnly {
				p.refuse("%s has --observe-only, so it would scale nothing", c.describe(one.Deployment))
			} else if stock != nil && !sharesLease {
				p.refuse("the flags of %s keep it from contending for stock's Lease in %s", c.describe(one.Deployment), machineset.StockNamespace)
			}
		}
		switch {
		case stock == nil:
			p.add(c.awaitingLease(installed.Ours))
		case *replace:
			return c.planReplacingStock(ctx, p, stock)
		default:
			p.add(c.winningLease(stock))
		}
		return nil
	}
}

func bindMachineSetHandback(*pflag.FlagSet) planner {
	return func(ctx context.Context, c *cluster, p *plan) error {
		ours, err := c.ours(ctx, installed.MachineSet)
		if err != nil {
			return err
		}
		stock, err := read(ctx, c, deploymentNamed(machineset.StockNamespace, machineControllers))
		if err != nil {
			return err
		}
		if stock == nil {
			p.refuse("there is no stock controller: Deployment %s/%s does not exist", machineset.StockNamespace, machineControllers)
			return nil
		}
		if err := c.planRestoringStock(ctx, p, stock); err != nil {
			return err
		}
		for _, one := range ours {
			p.add(c.stopping(one)...)
		}
		p.add(c.awaitingLease(installed.Stock).warn("No MachineSet is scaled until stock finds the Lease free, which takes up to a minute, or three if ours could not release it."))
		return c.warnOfOurConditions(ctx, p)
	}
}

func isStockContainer(container corev1.Container) bool { return container.Name == stockContainer }

func (c *cluster) awaitingLease(holder installed.Leader) step {
	return waiting(fmt.Sprintf("Wait until %s holds the Lease %s", holder, machineset.LeaseName), func(ctx context.Context) error {
		snapshot, err := installed.Read(ctx, c, installed.MachineSet)
		if err != nil {
			return err
		}
		if lead := snapshot.Lead(installed.MachineSet); lead.Leader != holder {
			return pendingError(lead.Evidence)
		}
		return nil
	})
}

// winningLease deletes only the pod that holds the Lease. So a second run, which finds the Lease held by a pod that is gone, just waits.
func (c *cluster) winningLease(stock *appsv1.Deployment) step {
	s := c.awaitingLease(installed.Ours).warn("%s Stock can take the Lease back whenever ours restarts.", leaseGapWarning)
	s.summary = fmt.Sprintf("Delete the pod of %s that holds the Lease, and wait until ours holds it (up to %d times, if stock's next pod wins)", c.describe(stock), leaseAttempts)
	s.repeats = true
	attempts := 0
	s.change = func(ctx context.Context) error {
		lease, err := read(ctx, c, &coordinationv1.Lease{ObjectMeta: named(machineset.StockNamespace, machineset.LeaseName)})
		if lease == nil {
			return err
		}
		pods, err := c.podsOf(ctx, stock)
		// Stock calls itself by its host name and a random suffix.
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp == nil && strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), pod.Name+"_")
		})
		if i < 0 {
			return err
		}
		if attempts++; attempts > leaseAttempts {
			return fmt.Errorf("stock has won the Lease %d times; see in our operator's log why it does not contend", leaseAttempts)
		}
		return c.remove(ctx, &pods[i])
	}
	return s
}

func (c *cluster) warnOfOurConditions(ctx context.Context, p *plan) error {
	var sets machinev1.MachineSetList
	err := c.list(ctx, "MachineSets", &sets, client.InNamespace(machineset.StockNamespace))
	for _, set := range sets.Items {
		for _, condition := range set.Status.Conditions {
			if slices.Contains(health.Conditions(), condition.Type) {
				p.warn("Stock never clears the condition %s of MachineSet %s; mend the set first.", condition.Type, set.Name)
			}
		}
	}
	return err
}
