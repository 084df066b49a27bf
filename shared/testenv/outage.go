package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NoWatchCache holds the API server flags with which watches go to etcd, and so expire when that is compacted.
var NoWatchCache = map[string]string{"watch-cache": "false"}

// RestartAPIServer stops kube-apiserver, starts it again at the same address, and waits until it is ready.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	server := c.env.ControlPlane.APIServer
	if err := errors.Join(server.Stop(), server.Start()); err != nil {
		return fmt.Errorf("restarting kube-apiserver: %w", err)
	}
	return Await(ctx, "kube-apiserver to be ready", func(ctx context.Context) error {
		_, err := Get(ctx, c.Config.Host+"readyz", "")
		return err
	})
}

// Compact has etcd forget its history up to now.
func (c *Cluster) Compact(ctx context.Context) error {
	var list corev1.NamespaceList // a list's version is etcd's revision
	if err := c.Client.List(ctx, &list, client.Limit(1)); err != nil {
		return err
	}
	body := fmt.Appendf(nil, `{"revision":%q,"physical":true}`, list.ResourceVersion)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/compaction").String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("compacting etcd: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	// With no write since the last time, there is nothing to do.
	if response.StatusCode != http.StatusOK && !bytes.Contains(answer, []byte("has been compacted")) {
		return fmt.Errorf("compacting etcd: %s: %s", response.Status, answer)
	}
	return err
}
