package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// RunPods has the local cluster run, as processes, the pods whose programs options names. A real cluster needs none of it.
func (s *Site) RunPods(options podrunner.Options) error {
	if !s.IsLocal() {
		return nil
	}
	runner := podrunner.New(s.Cluster, options)
	s.closers = append(s.closers, runner.Close)
	s.AddRunner(runner)
	return runner.Serve(podrunner.Bound)
}

// AddRunner tells the site of a runner that someone else has started.
func (s *Site) AddRunner(runner *podrunner.Runner) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.runners = append(s.runners, runner)
}

func (s *Site) allRunners() []*podrunner.Runner {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.runners)
}

// processOf returns nil for a pod that no runner has started.
func (s *Site) processOf(pod *corev1.Pod) *podrunner.Pod {
	for _, runner := range s.allRunners() {
		for _, running := range runner.Pods(pod.Namespace, nil) {
			if running.Object.UID == pod.UID {
				return running
			}
		}
	}
	return nil
}

// Pods returns a namespace's pods that are on a node and not being deleted.
func (s *Site) Pods(ctx context.Context, namespace string, labels map[string]string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := s.Client.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(labels))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" || pod.DeletionTimestamp != nil }), err
}

// Kill ends a pod with no time to tidy up.
func (s *Site) Kill(ctx context.Context, pod *corev1.Pod) error {
	if running := s.processOf(pod); running != nil {
		running.Kill()
	}
	return s.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))
}

func (s *Site) logOf(ctx context.Context, pod *corev1.Pod) (string, error) {
	container := pod.Spec.Containers[0].Name
	if !s.IsLocal() {
		return s.Kubectl(ctx, "logs", "--namespace", pod.Namespace, pod.Name, "--container", container)
	}
	if running := s.processOf(pod); running != nil && running.Process(container) != nil {
		return running.Process(container).Log(), nil
	}
	return "", fmt.Errorf("no process has run for pod %s", pod.Name)
}

// CheckPods returns an error unless a namespace has such pods, each meets a pod security level, and none has logged a refusal.
func (s *Site) CheckPods(ctx context.Context, level api.Level, namespace string, labels map[string]string) error {
	pods, podsErr := s.Pods(ctx, namespace, labels)
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err := errors.Join(podsErr, err); err != nil || len(pods) == 0 {
		return errors.Join(err, fmt.Errorf("namespace %s has no pod with %v", namespace, labels))
	}
	var errs []error
	for i := range pods {
		pod := &pods[i]
		verdict := policy.AggregateCheckResults(evaluator.EvaluatePod(api.LevelVersion{Level: level, Version: api.LatestVersion()}, &pod.ObjectMeta, &pod.Spec))
		if !verdict.Allowed {
			errs = append(errs, fmt.Errorf("pod %s is not %s: %s", pod.Name, level, verdict.ForbiddenDetail()))
		}
		log, err := s.logOf(ctx, pod)
		errs = append(errs, err)
		for line := range strings.Lines(log) {
			// For up to 30 s an API server cannot check an owner of a new kind, and calls that forbidden too.
			if strings.Contains(strings.ToLower(line), "forbidden") && !strings.Contains(line, "cannot find RESTMapping") {
				errs = append(errs, fmt.Errorf("pod %s logs: %s", pod.Name, line))
				break
			}
		}
	}
	return errors.Join(errs...)
}

// KeepLogs writes what is known of every pod into a folder of Options.Logs, and returns its path.
func (s *Site) KeepLogs(ctx context.Context, name string) (string, error) {
	dir := filepath.Join(s.options.Logs, name)
	pods, podsErr := s.Pods(ctx, corev1.NamespaceAll, nil)
	errs := []error{podsErr, os.MkdirAll(dir, 0o750)}
	write := func(file, content string, err error) {
		if err != nil {
			content += err.Error()
		}
		errs = append(errs, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600))
	}
	kinds := "deployments,daemonsets,pods,events"
	if s.HasOLM {
		kinds += ",catalogsources,subscriptions,installplans,clusterserviceversions"
	}
	objects, err := s.Kubectl(ctx, "get", kinds, "--all-namespaces", "--output=yaml")
	write("objects.yaml", objects, err)
	for i := range pods {
		log, err := s.logOf(ctx, &pods[i])
		write(pods[i].Namespace+"_"+pods[i].Name+".log", log, err)
	}
	return dir, errors.Join(errs...)
}
