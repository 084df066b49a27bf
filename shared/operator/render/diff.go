package render

import (
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// Diff is one run of render --diff. It gathers what would be written through its clusters.
type Diff struct {
	// Live is the cluster of --kubeconfig.
	Live
	// Files holds the input alone.
	Files *Cluster
	// Namespace is that of -n, or else of the kubeconfig's context.
	Namespace string
	Warn      Warn

	config  Config
	results []located
}

// Live is a cluster in which nothing can be changed.
type Live struct {
	Config *rest.Config
	// Reader shows the cluster with the files laid over it.
	Reader client.Reader
	// Client shows it as it is, and makes each write a dry run.
	Client client.Client
	// Applier acts as the operator's does, but only adds to the diff.
	Applier *objectstate.Applier
}

// located is a result and the name of its cluster, which is empty for that of --kubeconfig.
type located struct {
	objectstate.Result
	cluster string
}

// Connect adds a cluster, whose objects the output marks with the name.
func (d *Diff) Connect(name string, config *rest.Config) (Live, error) {
	dryRun, err := client.New(config, client.Options{Scheme: d.config.Input.Scheme, DryRun: new(true)})
	if err != nil {
		return Live{}, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	record := func(result objectstate.Result) {
		// A dry run deletes nothing, so a later step may find the object again.
		if !slices.ContainsFunc(d.results, func(known located) bool { return known.cluster == name && known.Ref == result.Ref }) {
			d.results = append(d.results, located{Result: result, cluster: name})
		}
	}
	return Live{
		Config:  config,
		Reader:  overlay{files: d.Files, ownGroups: d.config.Input.OwnGroups, live: dryRun, known: map[*unstructured.Unstructured]stored{}},
		Client:  dryRun,
		Applier: objectstate.New(objectstate.Config{FieldManager: d.config.FieldManager, Client: dryRun, Preview: record}),
	}, nil
}

// report prints the differences, and ends the command with cli.ExitNo if there are any.
func (d *Diff) report(out io.Writer) error {
	if len(d.results) == 0 {
		return nil
	}
	if _, err := io.WriteString(out, diffText(d.results)); err != nil {
		return fmt.Errorf("printing the differences: %w", err)
	}
	count := map[objectstate.Action]int{}
	for _, result := range d.results {
		count[result.Action]++
	}
	return cli.ExitError{Code: cli.ExitNo, Message: fmt.Sprintf("%d to create, %d to change, %d to delete; nothing was written",
		count[objectstate.Created], count[objectstate.Changed], count[objectstate.Deleted])}
}
