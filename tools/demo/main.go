// Command demo runs the operators on a local cluster, shows each step and checks it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/karpenter"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/kubescheduler"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/machineset"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/numaresources"
	"github.com/nodeworks-operators/nodeworks/tools/demo/internal/stage"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pick"
)

const invitation = `
The cluster stays up until Ctrl-C. In another shell:

  export KUBECONFIG=%q PATH="%s:%s:$PATH"
  kubectl get nodes
  kubectl nodeworks status
`

func allChapters() []stage.Chapter {
	return []stage.Chapter{machineset.Chapter(), kubescheduler.Chapter(), numaresources.Chapter, karpenter.Chapter()}
}

func main() {
	keep := flag.Bool("keep", false, "Leave the cluster up until Ctrl-C, and print its kubeconfig.")
	flag.Parse()
	klog.SetLogger(logr.Discard()) // the stand-ins' logs would bury the steps

	// Further signals are ignored until the clean-up is done.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, flag.Args(), *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, names []string, keep bool) (err error) {
	chapters, err := pick.ByName(allChapters(), func(c stage.Chapter) string { return c.Name }, names)
	if err != nil {
		return err
	}
	fmt.Println("Starting etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback.")
	s, err := stage.Start(os.Stdout, chapters)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	err = play(ctx, s, chapters)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if keep {
		if err != nil {
			fmt.Printf("\nFailed: %v\n", err)
		}
		fmt.Printf(invitation, s.Kubeconfig, filepath.Dir(testenv.Asset("kubectl")), testenv.RepoFile("bin"))
		<-ctx.Done()
	}
	return err
}

func play(ctx context.Context, s *stage.Stage, chapters []stage.Chapter) error {
	for _, chapter := range chapters {
		fmt.Printf("\n=== %s ===\n", chapter.Title)
		if err := chapter.Run(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", chapter.Name, err)
		}
	}
	fmt.Println("\nEvery step turned out as shown.")
	return nil
}
