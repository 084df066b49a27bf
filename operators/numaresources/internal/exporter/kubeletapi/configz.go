package kubeletapi

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/slim"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

const configzTimeout = 5 * time.Second

// Endpoint is where a Node says that its kubelet listens.
type Endpoint struct {
	IP, Hostname string
	Port         int32
}

// EndpointOf reads the endpoint from a Node's status.
func EndpointOf(node *slim.Node) Endpoint {
	return Endpoint{IP: node.Address("InternalIP"), Hostname: node.Address("Hostname"), Port: node.Status.DaemonEndpoints.KubeletEndpoint.Port}
}

// Configz reads the settings that a kubelet is running with.
type Configz struct {
	// Cluster gives the credentials, and one of the trusted CAs.
	Cluster *rest.Config
	// CAFile holds more trusted CAs. It may be unset or missing.
	CAFile string
}

// Read asks the kubelet. Credentials go only to a server whose certificate is trusted and names the node.
func (c Configz) Read(ctx context.Context, endpoint Endpoint) (topology.Settings, error) {
	if endpoint.IP == "" || endpoint.Port == 0 {
		return topology.Settings{}, errors.New("the Node's status has no InternalIP or no kubelet port")
	}
	// The API server takes any text for an address.
	if net.ParseIP(endpoint.IP) == nil {
		return topology.Settings{}, fmt.Errorf("the Node's InternalIP %q is not an IP address", endpoint.IP)
	}
	settings, err := c.read(ctx, endpoint, endpoint.IP)
	// A kubelet that signs its own certificate puts only its host name in it.
	if _, wrongName := errors.AsType[x509.HostnameError](err); wrongName && endpoint.Hostname != "" {
		settings, err = c.read(ctx, endpoint, endpoint.Hostname)
	}
	return settings, err
}

func (c Configz) read(ctx context.Context, endpoint Endpoint, serverName string) (topology.Settings, error) {
	client, err := c.client(serverName)
	if err != nil {
		return topology.Settings{}, err
	}
	url := "https://" + net.JoinHostPort(endpoint.IP, strconv.Itoa(int(endpoint.Port))) + "/configz"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return topology.Settings{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return topology.Settings{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return topology.Settings{}, fmt.Errorf("%s answered %s; it needs the right to get nodes/configz, and a kubelet from 1.33", url, response.Status)
	}
	var body struct {
		Settings *topology.Settings `json:"kubeletconfig"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReplySize)).Decode(&body); err != nil {
		return topology.Settings{}, fmt.Errorf("reading %s: %w", url, err)
	}
	if body.Settings == nil {
		return topology.Settings{}, fmt.Errorf("%s has no kubeletconfig", url)
	}
	return *body.Settings, body.Settings.Validate()
}

// client reads the CAs anew each time, because they are rotated and may be mounted late.
func (c Configz) client(serverName string) (*http.Client, error) {
	config := rest.CopyConfig(c.Cluster)
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, err
	}
	if c.CAFile != "" {
		extra, err := os.ReadFile(c.CAFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(extra) > 0 {
			config.CAData = slices.Concat(config.CAData, []byte("\n"), extra)
		}
	}
	config.CAFile, config.Insecure, config.ServerName = "", false, serverName
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, fmt.Errorf("loading the CAs for the kubelet: %w", err)
	}
	// No proxy: the kubelet is on this machine.
	transport, err := rest.HTTPWrappersForConfig(config, &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true})
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport:     transport,
		Timeout:       configzTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
