package podrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var builtIn = map[string]Program{
	"cat":                             {Run: cat},
	"/usr/bin/control-plane-operator": {Run: controlPlaneOperator},
}

// cat is for probes that wait for a file.
func cat(_ context.Context, launch *Launch) error {
	var errs []error
	for _, name := range launch.Args {
		_, err := os.ReadFile(name)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// controlPlaneOperator has the two subcommands that HyperShift adds to other components' pods.
func controlPlaneOperator(ctx context.Context, launch *Launch) error {
	if len(launch.Args) > 0 {
		switch launch.Args[0] {
		case "availability-prober":
			return awaitAvailability(ctx, launch)
		case "token-minter":
			return mintToken(ctx, launch)
		}
	}
	return fmt.Errorf("nothing stands in for control-plane-operator %v", launch.Args)
}

func awaitAvailability(ctx context.Context, launch *Launch) error {
	target := launch.Flag("target")
	if err := requireLoopback(target); err != nil {
		return err
	}
	for get(ctx, target, nil) != nil {
		if !sleep(ctx, eagerPeriod) {
			return ctx.Err()
		}
	}
	for _, api := range launch.flagValues("required-api") {
		if err := awaitAPI(ctx, launch.Flag("kubeconfig"), api); err != nil {
			return err
		}
	}
	return nil
}

// awaitAPI waits until discovery has a kind, given as group,version,kind.
func awaitAPI(ctx context.Context, kubeconfig, api string) error {
	parts := strings.Split(api, ",")
	if len(parts) != 3 || kubeconfig == "" {
		return fmt.Errorf("--required-api=%s needs three parts and --kubeconfig", api)
	}
	config, err := loopbackConfig(kubeconfig)
	if err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	for {
		served, err := server.ServerResourcesForGroupVersion(metav1.GroupVersion{Group: parts[0], Version: parts[1]}.String())
		if err == nil && slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Kind == parts[2] }) {
			return nil
		}
		if !sleep(ctx, eagerPeriod) {
			return ctx.Err()
		}
	}
}

// mintToken writes a token of a ServiceAccount in the hosted cluster, which it creates if need be.
func mintToken(ctx context.Context, launch *Launch) error {
	config, err := loopbackConfig(cmp.Or(launch.Flag("kubeconfig"), launch.Path("/etc/kubernetes/kubeconfig")))
	if err != nil {
		return err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	accounts, name := core.ServiceAccounts(launch.Flag("service-account-namespace")), launch.Flag("service-account-name")
	_, err = accounts.Create(ctx, &corev1.ServiceAccount{Name: name}, metav1.CreateOptions{})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	minted, err := accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{cmp.Or(launch.Flag("token-audience"), "openshift")}, ExpirationSeconds: new(int64(tokenLifetime.Seconds())),
	}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	file := cmp.Or(launch.Flag("token-file"), launch.Path("/var/run/secrets/openshift/serviceaccount/token"))
	if err := writeFile(file, []byte(minted.Status.Token)); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func loopbackConfig(kubeconfig string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	return config, requireLoopback(config.Host)
}

func requireLoopback(target string) error {
	parsed, err := url.Parse(target)
	if err != nil {
		return err
	}
	if !net.ParseIP(parsed.Hostname()).IsLoopback() {
		return fmt.Errorf("the pod runner maps no host %s", parsed.Host)
	}
	return nil
}
