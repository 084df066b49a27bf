// Command stand-in is the one image that the suite adds to a real cluster. By its arguments it is:
//
//	(none)                            a workload that waits to be stopped
//	relay LISTEN=TARGET...            a way from a pod's loopback to the suite
//	availability-prober --target URL  HyperShift's init container
package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/relay"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 0:
	case args[0] == "availability-prober":
		return awaitAvailability(ctx, args[len(args)-1])
	case args[0] == "relay":
		for _, route := range args[1:] {
			address, target, _ := strings.Cut(route, "=")
			if _, err := relay.Start(ctx, address, target); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("nothing stands in for %v", args)
	}
	<-ctx.Done()
	return nil
}

func awaitAvailability(ctx context.Context, url string) error {
	// HyperShift's prober takes any certificate too.
	prober := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	for ; err == nil; err = ctx.Err() {
		response, err := prober.Do(request)
		if err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
		log.Printf("%s is not ready: %v", url, err)
		time.Sleep(time.Second)
	}
	return err
}
