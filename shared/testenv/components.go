package testenv

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Kubectl runs the real kubectl as an administrator and returns its standard output.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, Asset("kubectl"), args...)
	// An empty environment keeps the user's contexts, preferences and proxies out.
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + filepath.Join(c.Dir, "home")}
	cmd.Dir = repoRoot()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return string(output), fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(output), nil
}

// Install applies a kustomization of this repository, such as "manifests/machineset", as a user would.
// It returns once the CustomResourceDefinitions in it are served.
func (c *Cluster) Install(ctx context.Context, kustomization string) error {
	applied, err := c.Kubectl(ctx, "apply", "--server-side", "--output=name", "--kustomize", RepoFile(kustomization))
	if err != nil {
		return err
	}
	for name := range strings.FieldsSeq(applied) {
		if !strings.HasPrefix(name, "customresourcedefinition.") {
			continue
		}
		// kubectl wait fails outright on a definition that has no conditions yet.
		if err := Await(ctx, name, func(ctx context.Context) error {
			_, err := c.Kubectl(ctx, "wait", "--for=condition=Established", name)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// StartControllerManager starts the real kube-controller-manager, which collects garbage, runs
// workloads and wants a heartbeat from each Node. Pass --controllers to run only some of that.
func (c *Cluster) StartControllerManager(args ...string) (*Process, error) {
	return c.startComponent("kube-controller-manager", args)
}

// StartScheduler starts the real default kube-scheduler.
func (c *Cluster) StartScheduler(args ...string) (*Process, error) {
	return c.startComponent("kube-scheduler", args)
}

func (c *Cluster) startComponent(name string, args []string) (*Process, error) {
	common := []string{"--kubeconfig=" + c.Kubeconfig, "--secure-port=0", "--leader-elect=false"}
	if name == "kube-controller-manager" {
		// Its default is a system path, which it would create.
		common = append(common, "--flex-volume-plugin-dir="+filepath.Join(c.Dir, "flex-volumes"))
	}
	return c.StartProcess(Command{Path: Asset(name), Args: append(common, args...)})
}
