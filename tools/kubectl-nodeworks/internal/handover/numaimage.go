package handover

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/distribution/reference"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

// imageRecord holds the spec.imageSpec that a takeover removed from the NUMAResourcesScheduler.
const imageRecord = recordPrefix + "stock-image"

const schedulerRestartsWarning = "The NUMA scheduler restarts. With one replica, pods that name it wait until it is back."

// namesOurImage goes by our operator's last word on this very spec, which holds even once the operator is gone.
func (n *numa) namesOurImage(scheduler *numav1.NUMAResourcesScheduler) bool {
	return scheduler.Spec.SchedulerImage == "" || n.checkCondition(scheduler, scheduler.Status.Conditions, numav1.ConditionNodeworksScheduler) == nil
}

func (n *numa) planOurSchedulerImage(p *plan) error {
	config, err := n.env.Config()
	if err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return fmt.Errorf("asking the API server for its version: %w", err)
	}
	if tooOld := schedulerconfig.CheckServerVersion(version.GitVersion); tooOld != nil {
		p.warn("The scheduler keeps its image: %s.", tooOld)
	} else {
		p.add(editing(n.cluster, "Switch to our scheduler: move spec.imageSpec of "+n.describe(n.scheduler)+" to an annotation", n.scheduler,
			func(scheduler *numav1.NUMAResourcesScheduler) error {
				if !n.namesOurImage(scheduler) {
					metav1.SetMetaDataAnnotation(&scheduler.ObjectMeta, imageRecord, scheduler.Spec.SchedulerImage)
					scheduler.Spec.SchedulerImage = ""
				}
				return nil
			}))
	}
	return nil
}

// planStockSchedulerImage comes before stock does, whose CRD requires the field.
func (n *numa) planStockSchedulerImage(p *plan, given string) error {
	if _, err := reference.ParseNormalizedNamed(given); given != "" && err != nil {
		return fmt.Errorf("--scheduler-image %q: %w", given, err)
	}
	image := cmp.Or(given, n.scheduler.Spec.SchedulerImage)
	if given == "" && n.namesOurImage(n.scheduler) {
		image = n.scheduler.Annotations[imageRecord]
	}
	if image == "" {
		p.refuse("%s runs our scheduler, and no takeover has recorded stock's image; give it with --scheduler-image", n.describe(n.scheduler))
		return nil
	}
	if !strings.Contains(image, "@") {
		p.warn("%s has no digest. Recent stock operators refuse a scheduler image that is not on their list of digests.", image)
	}
	p.add(editing(n.cluster, fmt.Sprintf("Set spec.imageSpec of %s to %s", n.describe(n.scheduler), image), n.scheduler, func(scheduler *numav1.NUMAResourcesScheduler) error {
		scheduler.Spec.SchedulerImage = image
		delete(scheduler.Annotations, imageRecord)
		return nil
	}))
	return nil
}
