package site

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// Scrape returns the metrics that a pod serves over HTTPS on a named port.
func (s *Site) Scrape(ctx context.Context, pod *corev1.Pod, portName, token string) (string, error) {
	ports := pod.Spec.Containers[0].Ports
	i := slices.IndexFunc(ports, func(port corev1.ContainerPort) bool { return port.Name == portName })
	if i < 0 {
		return "", fmt.Errorf("pod %s has no port named %s", pod.Name, portName)
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	address, err := s.reach(ctx, pod, ports[i].ContainerPort)
	if err != nil {
		return "", fmt.Errorf("reaching pod %s: %w", pod.Name, err)
	}
	return testenv.Get(ctx, "https://"+address+"/metrics", token)
}

// reach returns a loopback address that leads to a pod's port until ctx ends.
// The API server's proxy would not do, because it drops the caller's token.
func (s *Site) reach(ctx context.Context, pod *corev1.Pod, port int32) (address string, err error) {
	if running := s.processOf(pod); running != nil {
		return running.Address(port), nil
	}
	forward := exec.CommandContext(ctx, testenv.Asset("kubectl"), "port-forward", "--kubeconfig", s.Kubeconfig,
		"--address=127.0.0.1", "--namespace", pod.Namespace, pod.Name, fmt.Sprintf(":%d", port))
	forward.Env = []string{"HOME=" + s.Dir}
	output, err := forward.StdoutPipe()
	if err == nil {
		err = forward.Start()
	}
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = forward.Wait() })
	if _, err := fmt.Fscanf(bufio.NewReader(output), "Forwarding from %s", &address); err != nil {
		return "", fmt.Errorf("kubectl port-forward named no address: %w", err)
	}
	return address, nil
}
