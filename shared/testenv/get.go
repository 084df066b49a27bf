package testenv

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
)

// Get returns the page that a local program serves at url, or an error that holds any status but 200.
// It sends bearerToken unless that is empty, and takes any certificate, as the programs sign their own.
func Get(ctx context.Context, url, bearerToken string) (string, error) {
	return GetOver(ctx, &tls.Config{InsecureSkipVerify: true}, url, bearerToken)
}

// GetOver is Get with the caller's own trust and client certificate.
func GetOver(ctx context.Context, config *tls.Config, url, bearerToken string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	if bearerToken != "" {
		request.Header.Set("Authorization", "Bearer "+bearerToken)
	}
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("GET %s: %s: %s", url, response.Status, page)
	}
	return string(page), err
}
