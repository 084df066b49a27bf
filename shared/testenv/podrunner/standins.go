package podrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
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
			return awaitAvailability(ctx, launch.Flag("target"))
		case "token-minter":
			return mintToken(ctx, launch)
		}
	}
	return fmt.Errorf("nothing stands in for control-plane-operator %v", launch.Args)
}

func awaitAvailability(ctx context.Context, target string) error {
	if err := requireLoopback(target); err != nil {
		return err
	}
	for get(ctx, target, nil) != nil {
		if !sleep(ctx, eagerPeriod) {
			return ctx.Err()
		}
	}
	return nil
}

// mintToken writes a token of a ServiceAccount in the hosted cluster, which it creates if need be.
func mintToken(ctx context.Context, launch *Launch) error {
	config, err := clientcmd.BuildConfigFromFlags("", cmp.Or(launch.Flag("kubeconfig"), launch.Path("/etc/kubernetes/kubeconfig")))
	if err != nil {
		return err
	}
	if err := requireLoopback(config.Host); err != nil {
		return err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	accounts, name := core.ServiceAccounts(launch.Flag("service-account-namespace")), launch.Flag("service-account-name")
	_, err = accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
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
