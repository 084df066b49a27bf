package exporter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"github.com/k8stopologyawareschedwg/podfingerprint"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/kubeletapi"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/publish"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// The stock exporter's annotations about the scan behind a write.
const (
	annotationTrigger  = "k8stopoawareschedwg/rte-update"
	annotationSlept    = "k8stopoawareschedwg/sleep-duration"
	annotationInterval = "k8stopoawareschedwg/update-interval"
)

// trigger is the cause of a scan, as annotations and metrics name it.
type trigger string

const (
	periodic trigger = "periodic"
	reactive trigger = "reactive"
)

// outcome is how one pass went.
type outcome struct {
	scanErr, publishErr error
	// behind asks for another scan soon.
	behind bool
	wrote  bool
}

func (o outcome) err() error { return errors.Join(o.scanErr, o.publishErr) }

// pass scans the node and publishes the result. A scan that fails publishes nothing.
func (e *exporter) pass(ctx context.Context, cause trigger, slept time.Duration) outcome {
	e.metrics.wakeupDelay.WithLabelValues(string(cause)).Set(milliseconds(slept))
	began := time.Now()
	node, behind, err := e.scan(ctx)
	if err != nil {
		e.metrics.scans.WithLabelValues("failure").Inc()
		if call, ok := errors.AsType[*kubeletapi.CallError](err); ok {
			e.metrics.callFailures.WithLabelValues(call.Function).Inc()
		}
		return outcome{scanErr: err}
	}
	e.metrics.scans.WithLabelValues("success").Inc()
	e.metrics.operationDelay.WithLabelValues("podresources_scan", string(cause)).Set(milliseconds(time.Since(began)))
	if e.options.NoPublish {
		return outcome{}
	}
	operation, err := e.publish(ctx, node, cause, slept)
	return outcome{publishErr: err, behind: behind, wrote: operation != publish.Nothing}
}

func (e *exporter) scan(ctx context.Context) (node *topology.Node, behind bool, err error) {
	logger := klog.FromContext(ctx)
	e.refreshConfig(logger)
	// In this order: a pod that is acknowledged here was fully admitted before the kubelet answers.
	states := e.pods.All()
	answers, err := e.kubelet.Ask(ctx)
	if err != nil {
		return nil, false, err
	}
	if e.session == nil || e.session.connection != answers.Connection {
		if err := e.beginSession(ctx, answers.Connection); err != nil {
			return nil, false, err
		}
	}
	if err := e.checkSettled(answers, states); err != nil {
		return nil, false, err
	}
	listed := listedNames(answers.Pods)
	behind = kubeletIsBehind(listed, states)
	rememberDeleted(listed, states, e.lastStates)
	e.lastStates = states

	input := scan.Input{
		Options:     e.options.Options,
		Config:      e.config.config,
		Machine:     e.session.machine,
		Kubelet:     e.session.settings.resolve(e.config.config.Kubelet, e.options.Policy, e.options.Scope),
		Allocatable: answers.Allocatable,
		Listed:      answers.Pods,
		States:      states,
	}
	if node, err = scan.Build(input); err != nil {
		return nil, false, err
	}
	e.noteSettings(logger, node.Kubelet)
	if err := e.writeFingerprintStatus(input, node.Fingerprint); err != nil {
		logger.Error(err, "Cannot write the fingerprint's status file")
	}
	return node, behind, nil
}

func (e *exporter) publish(ctx context.Context, node *topology.Node, cause trigger, slept time.Duration) (publish.Operation, error) {
	owner, exists := e.node.Get(e.options.NodeName)
	if !exists {
		// Writing now would bring back what the garbage collector has removed.
		return publish.Nothing, fmt.Errorf("there is no Node %s", e.options.NodeName)
	}
	marks := publish.Marks{Pool: e.options.Pool}
	if e.options.AddOwner {
		marks.Owner = owner.uid
	}
	notes := map[string]string{annotationTrigger: string(cause)}
	if e.options.ExposeTiming {
		notes[annotationSlept], notes[annotationInterval] = slept.Round(time.Second).String(), e.options.Period.String()
	}
	if e.lease != nil {
		node.LeaseNamespace = e.lease.Namespace
	}

	// Most scans find no change, and need no encoding.
	if !reflect.DeepEqual(node, e.lastNode) {
		e.lastNode, e.lastEncoded = node, node.Encode()
	}

	began := time.Now()
	operation, err := e.topology.Write(ctx, e.lastEncoded, marks, notes)
	if err != nil {
		return operation, err
	}
	if operation != publish.Nothing {
		klog.FromContext(ctx).V(4).Info("Wrote the topology", "operation", operation, "trigger", cause, "pods", len(node.Pods))
		e.metrics.writes.WithLabelValues(string(operation), string(cause)).Inc()
		e.metrics.operationDelay.WithLabelValues("node_resource_object_update", string(cause)).Set(milliseconds(time.Since(began)))
	}
	if e.lease == nil {
		return operation, nil
	}
	if operation == publish.Create {
		// Whoever removed the topology may have removed the Lease with it.
		e.lease.Doubt()
	}
	marks.Owner = owner.uid
	return operation, e.lease.Keep(ctx, time.Now(), marks)
}

func (e *exporter) refreshConfig(logger klog.Logger) {
	err := e.config.refresh(logger)
	if e.configProblem.isNew(err) {
		logger.Error(err, "Keeping the last good config")
	}
	if err != nil {
		e.metrics.configValid.Set(0)
	} else {
		e.metrics.configValid.Set(1)
	}
}

func (e *exporter) noteSettings(logger klog.Logger, kubelet topology.Kubelet) {
	if reflect.DeepEqual(kubelet, e.lastSettings) {
		return
	}
	e.lastSettings = kubelet
	logger.Info("Kubelet settings", "source", kubelet.Source, "policy", kubelet.TopologyManagerPolicy, "scope", kubelet.TopologyManagerScope,
		"cpuManager", kubelet.CPUManagerPolicy, "memoryManager", kubelet.MemoryManagerPolicy)
	e.metrics.settingsSource.Reset()
	e.metrics.settingsSource.WithLabelValues(string(kubelet.Source)).Set(1)
}

func (e *exporter) writeFingerprintStatus(input scan.Input, fingerprint string) error {
	path := e.options.FingerprintStatusFile
	if path == "" || fingerprint == e.lastFingerprint {
		return nil
	}
	e.lastFingerprint = fingerprint
	status := podfingerprint.Status{NodeName: input.NodeName, FingerprintComputed: fingerprint}
	for _, pod := range scan.Fingerprinted(input) {
		status.Add(pod.Namespace, pod.Name)
	}
	data, err := json.Marshal(status)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// problem remembers an error that lasts, so that it is logged once and not at every scan.
type problem struct{ text string }

func (p *problem) isNew(err error) bool {
	last := p.text
	p.text = ""
	if err != nil {
		p.text = err.Error()
	}
	return p.text != "" && p.text != last
}
