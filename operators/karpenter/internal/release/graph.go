package release

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// DefaultUpdateService is Red Hat's update graph.
const DefaultUpdateService = "https://api.openshift.com/api/upgrades_info/graph"

// attemptTimeout bounds all the requests to one location.
const attemptTimeout = 2 * time.Minute

// Query asks an update service for a version.
type Query struct {
	Service string
	// Channel is fast-X.Y of the version if empty.
	Channel string
	Version string
}

// Resolve returns the multi-architecture release image of a version.
func Resolve(ctx context.Context, query Query, access Access) (string, error) {
	if parts := strings.SplitN(query.Version, ".", 3); query.Channel == "" && len(parts) == 3 {
		query.Channel = "fast-" + parts[0] + "." + parts[1]
	}
	nodes, err := readGraph(ctx, query, access)
	if err != nil {
		return "", fmt.Errorf("asking the update service: %w", err)
	}
	for _, node := range nodes {
		if node.Version == query.Version && node.Payload != "" {
			return node.Payload, nil
		}
	}
	return "", fmt.Errorf("channel %s has no release %s", query.Channel, query.Version)
}

type graphNode struct{ Version, Payload string }

func readGraph(ctx context.Context, query Query, access Access) ([]graphNode, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	address, err := url.Parse(query.Service)
	if err != nil {
		return nil, err
	}
	parameters := address.Query()
	parameters.Set("arch", "multi")
	parameters.Set("channel", query.Channel)
	address.RawQuery = parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	transport, err := access.transport()
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address.Host, response.Status)
	}
	var graph struct{ Nodes []graphNode }
	err = json.NewDecoder(response.Body).Decode(&graph)
	return graph.Nodes, err
}
