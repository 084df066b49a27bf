package sim

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"uuid"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// IgnitionServer stands in for HyperShift's. It builds a payload for each token Secret of a namespace whose
// guards hold, writes its verdict there, and serves the payload to whoever has the token.
// It goes by HyperShift's names and hashes as written here, not by the operator's code.
type IgnitionServer struct {
	management client.Client
	namespace  string
	server     *httptest.Server
	stop       context.CancelFunc

	mu       sync.Mutex
	payloads map[string][]byte
	paused   bool
}

// StartIgnitionServer starts one. The caller must Close it.
func StartIgnitionServer(management *testenv.Cluster, namespace string) (*IgnitionServer, error) {
	core, err := corev1client.NewForConfig(management.Config)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &IgnitionServer{management: management.Client, namespace: namespace, stop: stop, payloads: map[string][]byte{}}
	s.server = httptest.NewTLSServer(http.HandlerFunc(s.serve))
	observe := func(item any) {
		// The API server may be restarting.
		err := testenv.Await(ctx, "a verdict", func(ctx context.Context) error { return client.IgnoreNotFound(s.observe(ctx, item.(*corev1.Secret))) })
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "The ignition server cannot write its verdict")
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(core.RESTClient(), "secrets", namespace, fields.Everything()),
		ObjectType:    &corev1.Secret{},
		Handler:       toolscache.ResourceEventHandlerFuncs{AddFunc: observe, UpdateFunc: func(_, after any) { observe(after) }},
	})
	go informer.RunWithContext(ctx)
	return s, nil
}

// Close stops the server.
func (s *IgnitionServer) Close() {
	s.stop()
	s.server.Close()
}

// Endpoint is the server's host:port.
func (s *IgnitionServer) Endpoint() string { return s.server.Listener.Addr().String() }

// Authority is the server's certificate, in PEM.
func (s *IgnitionServer) Authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw})
}

// Pause has the server build nothing until it is restarted.
func (s *IgnitionServer) Pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = true
}

// Restart forgets every payload and builds it again, as a new pod would.
func (s *IgnitionServer) Restart(ctx context.Context) error {
	s.mu.Lock()
	s.paused, s.payloads = false, map[string][]byte{}
	s.mu.Unlock()
	var secrets corev1.SecretList
	errs := []error{s.management.List(ctx, &secrets, client.InNamespace(s.namespace))}
	for i := range secrets.Items {
		errs = append(errs, s.observe(ctx, &secrets.Items[i]))
	}
	return errors.Join(errs...)
}

// Rotate gives a token Secret a new token, as the server does every 5.5 hours, and returns that.
func (s *IgnitionServer) Rotate(ctx context.Context, name string) (string, error) {
	var secret corev1.Secret
	if err := s.management.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, &secret); err != nil {
		return "", err
	}
	before, token := secret.DeepCopy(), uuid.NewV4().String()
	s.mu.Lock()
	s.payloads[token] = s.payloads[string(secret.Data["token"])]
	delete(s.payloads, string(secret.Data["old_token"]))
	s.mu.Unlock()
	secret.Data["old_token"], secret.Data["token"] = secret.Data["token"], []byte(token)
	return token, s.management.Patch(ctx, &secret, client.MergeFrom(before), client.FieldOwner("ignition-server"))
}

func (s *IgnitionServer) observe(ctx context.Context, secret *corev1.Secret) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := string(secret.Data["token"])
	if secret.Annotations["hypershift.openshift.io/ignition-config"] == "" || s.paused || s.payloads[token] != nil {
		return nil
	}
	judged := secret.DeepCopy()
	payload, err := s.build(ctx, secret)
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return err
	}
	if judged.Data["reason"], judged.Data["message"] = []byte("AsExpected"), []byte("built"); err != nil {
		judged.Data["reason"], judged.Data["message"] = []byte("InvalidConfig"), []byte(err.Error())
	}
	if err := s.management.Patch(ctx, judged, client.MergeFrom(secret), client.FieldOwner("ignition-server")); err != nil {
		return err
	}
	s.payloads[token] = payload
	return nil
}

func (s *IgnitionServer) build(ctx context.Context, token *corev1.Secret) ([]byte, error) {
	var pullSecret corev1.Secret
	var bundle, settings corev1.ConfigMap
	for name, object := range map[string]client.Object{"pull-secret": &pullSecret, "user-ca-bundle": &bundle, "machine-config-server": &settings} {
		if err := s.management.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, object); err != nil {
			return nil, err
		}
	}
	for guard, wanted := range map[string]string{
		"pull-secret-hash":             fnvOf(fmt.Sprintf("%d", pullSecret.Data[corev1.DockerConfigJsonKey])),
		"additional-trust-bundle-hash": fnvOf(bundle.Data["ca-bundle.crt"]),
		"hc-configuration-hash":        settings.Data["configuration-hash"],
	} {
		if string(token.Data[guard]) != wanted {
			return nil, fmt.Errorf("%s does not match", guard)
		}
	}
	config, err := Unpack(token.Data["config"])
	if err != nil {
		return nil, err
	}
	payload, err := BuildPayload(config)
	if err != nil {
		return nil, err
	}
	return payload.encode()
}

func fnvOf(text string) string {
	hash := fnv.New32a()
	hash.Write([]byte(text))
	return fmt.Sprintf("%08x", hash.Sum32())
}

func (s *IgnitionServer) serve(w http.ResponseWriter, r *http.Request) {
	token, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	s.mu.Lock()
	payload := s.payloads[string(token)]
	s.mu.Unlock()
	switch {
	case r.URL.Path != "/ignition":
		http.NotFound(w, r)
	case err != nil || payload == nil:
		http.Error(w, "unknown token", http.StatusNetworkAuthenticationRequired)
	default:
		_, _ = w.Write(payload) // fails only if the client has left
	}
}
