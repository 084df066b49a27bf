package command_test

import (
	"context"
	"errors"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/command"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/nodegroups"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/openshift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// asOperator makes this test binary the operator, so that tests run it as a process that can be killed.
const asOperator = "TEST_AS_OPERATOR"

// Both resources are singletons, so the tests share this cluster one after another.
var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	if os.Getenv(asOperator) != "" {
		command.New().Main()
		return
	}
	testenv.Main(m, testenv.Options{AddToScheme: command.Kinds}, func(c *testenv.Cluster) error {
		cluster = c
		ctx := context.Background()
		files, err := openshift.CRDs(ctx)
		if err != nil {
			return err
		}
		return errors.Join(
			c.InstallCRDs(append(files, testenv.RepoFile("operators/numaresources/pkg/rte/noderesourcetopologies.yaml"))...),
			c.Install(ctx, "manifests/numaresources/crds"),
			c.Install(ctx, "manifests/numaresources/namespace"),
			c.Install(ctx, "manifests/numaresources"),
			c.Client.Create(ctx, &corev1.Namespace{Name: nodegroups.ManagedConfigNamespace}),
		)
	})
}
