package podrunner

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

const (
	// eagerPeriod replaces a probe's delay and period while it has yet to pass.
	eagerPeriod = 100 * time.Millisecond
	// probeTimeout replaces a probe's own, which a busy machine would miss.
	probeTimeout = 30 * time.Second
)

// prober checks no certificate, like the kubelet's, and uses no proxy.
var prober = &http.Client{
	Transport:     &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}, //nolint:gosec // See above.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// probe reports the container's start and readiness until ctx ends, and calls restart if it is not alive.
func (c *container) probe(ctx context.Context, launch *Launch, restart func()) {
	if c.init && !c.isSidecar() || !c.untilPassing(ctx, launch, c.spec.StartupProbe) {
		return
	}
	c.update(func(s *corev1.ContainerStatus) { s.Started = new(true) })
	c.markStarted()

	var liveness sync.WaitGroup
	defer liveness.Wait()
	if probe := c.spec.LivenessProbe; probe != nil {
		liveness.Go(func() {
			if sleep(ctx, time.Duration(probe.InitialDelaySeconds)*time.Second) && c.untilFailing(ctx, launch, probe) {
				restart()
			}
		})
	}
	for c.untilPassing(ctx, launch, c.spec.ReadinessProbe) {
		c.update(func(s *corev1.ContainerStatus) { s.Ready = true })
		if c.spec.ReadinessProbe == nil || !c.untilFailing(ctx, launch, c.spec.ReadinessProbe) {
			return
		}
		c.update(func(s *corev1.ContainerStatus) { s.Ready = false })
	}
}

// untilPassing reports whether the probe passed before ctx ended. No probe is a pass.
func (c *container) untilPassing(ctx context.Context, launch *Launch, probe *corev1.Probe) bool {
	for probe != nil && c.check(ctx, launch, probe) != nil {
		if !sleep(ctx, eagerPeriod) {
			return false
		}
	}
	return ctx.Err() == nil
}

// untilFailing reports whether the probe reached its failure threshold before ctx ended.
func (c *container) untilFailing(ctx context.Context, launch *Launch, probe *corev1.Probe) bool {
	for failures := int32(0); failures < cmp.Or(probe.FailureThreshold, 3); {
		if !sleep(ctx, time.Duration(cmp.Or(probe.PeriodSeconds, 10))*time.Second) {
			return false
		}
		if failures++; c.check(ctx, launch, probe) == nil {
			failures = 0
		}
	}
	return ctx.Err() == nil
}

func (c *container) check(ctx context.Context, launch *Launch, probe *corev1.Probe) error {
	attempt, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := c.runProbe(attempt, launch, probe.ProbeHandler)
	if ctx.Err() == nil {
		c.pod.mu.Lock()
		defer c.pod.mu.Unlock()
		c.lastProbe = err
	}
	return err
}

func (c *container) runProbe(ctx context.Context, launch *Launch, probe corev1.ProbeHandler) error {
	switch {
	case probe.HTTPGet != nil:
		scheme := strings.ToLower(string(cmp.Or(probe.HTTPGet.Scheme, corev1.URISchemeHTTP)))
		address := c.pod.Address(portNumber(c.spec, probe.HTTPGet.Port))
		return get(ctx, scheme+"://"+address+"/"+strings.TrimPrefix(probe.HTTPGet.Path, "/"), probe.HTTPGet.HTTPHeaders)
	case probe.TCPSocket != nil:
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", c.pod.Address(portNumber(c.spec, probe.TCPSocket.Port)))
		if err != nil {
			return err
		}
		return connection.Close()
	case probe.Exec != nil && len(probe.Exec.Command) > 0:
		program, known := c.pod.runner.program(probe.Exec.Command[0])
		if !known {
			return fmt.Errorf("no program stands in for %q", probe.Exec.Command[0])
		}
		command := *launch
		command.Args = launch.mapArgs(probe.Exec.Command[1:])
		return c.execute(ctx, program, &command, func(*testenv.Process) {})
	}
	return errors.New("the pod runner does not simulate this kind of probe")
}

func get(ctx context.Context, url string, headers []corev1.HTTPHeader) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	for _, header := range headers {
		request.Header.Add(header.Name, header.Value)
	}
	response, err := prober.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return nil
}
