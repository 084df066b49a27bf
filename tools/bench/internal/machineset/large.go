package machineset

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	machinesPerSet = 20
	imagesPerNode  = 50
	// A count must follow its Node within followTarget; after followLimit the benchmark stops waiting.
	followTarget, followLimit = 500 * time.Millisecond, 10 * time.Second
)

func (b *bench) largeCluster(ctx context.Context) error {
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return err
	}
	sets, err := b.addSets(ctx, namespace, b.Sized(100), machinesPerSet)
	if err != nil {
		return err
	}
	if err := b.addMembers(ctx, sets); err != nil {
		return err
	}
	theirs, mine, err := b.inTurn(func(who contender) (outcome, error) { return b.startCold(ctx, who, sets) })
	if err != nil {
		return err
	}
	machines := len(sets) * machinesPerSet
	b.Compare(fmt.Sprintf("Cold start on %d sets, %d Machines and Nodes: peak memory", len(sets), machines), theirs.figure(peakMemory), peakMemory(&mine), 2)
	b.Compare("The same: CPU", theirs.figure(cpuTime), cpuTime(&mine), 2)
	b.Add(report.Row{
		Work: "A Node turns NotReady; the set's count follows", Peer: theirs.figure(timeToFollow).Text, Ours: timeToFollow(&mine).Text,
		Target: "under " + report.Seconds(followTarget).Text, Missed: mine.took >= followTarget, AtAnySize: true,
	})
	b.AddCost("Cold start", machines, "Machines", mine.usage)
	return nil
}

func (b *bench) addMembers(ctx context.Context, sets []*machinev1.MachineSet) error {
	images := make([]corev1.ContainerImage, imagesPerNode)
	for i := range images {
		name := fmt.Sprintf("quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:%x", sha256.Sum256([]byte{byte(i)}))
		images[i] = corev1.ContainerImage{Names: []string{name}, SizeBytes: 400 << 20}
	}
	return parallel.Each(ctx, 0, len(sets)*machinesPerSet, func(ctx context.Context, i int) error {
		machine := sim.NewMember(sets[i/machinesPerSet], memberName(i))
		node := sim.NewNode(machine.Name)
		node.Status.Images = images
		return errors.Join(b.Client.Create(ctx, machine), sim.Provision(ctx, b.Client, machine, node))
	})
}

func memberName(i int) string { return fmt.Sprintf("worker-%05d", i) }

// startCold clears the sets' status, so that a controller is done only when it has counted every Node.
// The time that it returns is that in which a count then follows a Node.
func (b *bench) startCold(ctx context.Context, who contender, sets []*machinev1.MachineSet) (result outcome, err error) {
	if err := parallel.Each(ctx, 0, len(sets), func(ctx context.Context, i int) error {
		return b.Client.Status().Patch(ctx, sets[i], client.RawPatch(types.MergePatchType, []byte(`{"status":null}`)))
	}); err != nil {
		return result, err
	}
	t, err := b.start(ctx, who, "cold", sets[0].Namespace)
	if err != nil {
		return result, err
	}
	defer t.stop()
	if err := t.awaitSets(ctx, sets, func(set *machinev1.MachineSet) bool { return set.Status.ReadyReplicas == machinesPerSet }); err != nil {
		return result, err
	}
	time.Sleep(2 * time.Second) // for the passes that its own status writes cause
	if result.usage, err = t.controller.Usage(); err != nil {
		return result, err
	}
	result.took, err = t.timeNotReady(ctx, sets[0].DeepCopy(), memberName(0))
	return result, errors.Join(err, sim.SetReady(ctx, b.Client, memberName(0), corev1.ConditionTrue))
}

func (t *trial) timeNotReady(ctx context.Context, set *machinev1.MachineSet, node string) (time.Duration, error) {
	began := time.Now()
	if err := sim.SetReady(ctx, t.Client, node, corev1.ConditionFalse); err != nil {
		return 0, err
	}
	ended, err := until(ctx, "the count", func() bool {
		read := t.Client.Get(ctx, client.ObjectKeyFromObject(set), set) == nil
		return (read && set.Status.ReadyReplicas == machinesPerSet-1) || time.Since(began) > followLimit
	})
	return ended.Sub(began), err
}

func timeToFollow(o *outcome) report.Figure {
	if o.took > followLimit {
		return report.Figure{Text: "not within " + report.Seconds(followLimit).Text}
	}
	return timeTaken(o)
}
