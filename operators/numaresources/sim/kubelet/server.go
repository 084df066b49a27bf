package kubelet

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	certutil "k8s.io/client-go/util/cert"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"
	"k8s.io/kubernetes/pkg/features"
	kubeletgrpc "k8s.io/kubernetes/pkg/kubelet/apis/grpc"
	"k8s.io/kubernetes/pkg/kubelet/apis/podresources"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Address is where every simulated kubelet listens.
const Address = "127.0.0.1"

// Server offers what an exporter reads from its node.
type Server struct {
	// Sysfs stands for /sys.
	Sysfs string
	// PodResourcesDir stands for /var/lib/kubelet/pod-resources. It holds kubelet.sock.
	PodResourcesDir string
	// CAFile holds the certificate that /configz is served with.
	CAFile string
	// Port serves /configz over TLS.
	Port int

	dir        string
	authorizer Authorizer
	kubelet    atomic.Pointer[Kubelet]
	stage      atomic.Int32
	lists      atomic.Int64
	grpc       *grpc.Server
	http       *http.Server
}

// Stage is how far a kubelet has started. A real one answers podresources calls from the first.
type Stage int32

const (
	// StageRunning gives full answers.
	StageRunning Stage = iota
	// StageNoManagers is before the resource managers start: nothing is allocatable and there are no pods.
	StageNoManagers
	// StageNoPods is before the pods have come from the API server.
	StageNoPods
)

// Serve starts a server for the kubelet. With a nil authorizer anyone may read /configz. Call Close after use.
func (k *Kubelet) Serve(authorizer Authorizer) (*Server, error) {
	// A test's own directory can be too long a path for a socket.
	dir, err := os.MkdirTemp("", "node-")
	if err != nil {
		return nil, err
	}
	s := &Server{
		Sysfs:           filepath.Join(dir, "sys"),
		PodResourcesDir: filepath.Join(dir, "pod-resources"),
		CAFile:          filepath.Join(dir, "kubelet.crt"),
		dir:             dir,
		authorizer:      authorizer,
	}
	if err := errors.Join(os.Mkdir(s.PodResourcesDir, 0o750), s.Start(k)); err != nil {
		s.Close()
		return nil, fmt.Errorf("serving the kubelet of %s: %w", k.Name(), err)
	}
	return s, nil
}

// Socket returns the podresources endpoint in the form that exporters take.
func (s *Server) Socket() string { return "unix://" + s.socketPath() }

func (s *Server) socketPath() string { return filepath.Join(s.PodResourcesDir, "kubelet.sock") }

// ExporterArgs returns the flags that point the exporter at this node.
func (s *Server) ExporterArgs() []string {
	return []string{
		"--hostname=" + s.kubelet.Load().Name(),
		"--sysfs=" + s.Sysfs,
		"--podresources-socket=" + s.Socket(),
		"--kubelet-ca-file=" + s.CAFile,
	}
}

// SetStage changes what podresources answers from now on.
func (s *Server) SetStage(stage Stage) { s.stage.Store(int32(stage)) }

// Lists counts the List calls so far. An exporter makes one for each scan.
func (s *Server) Lists() int64 { return s.lists.Load() }

// One certificate serves all nodes, because making its keys is slow.
var servingPair = sync.OnceValues(func() ([2][]byte, error) {
	cert, key, err := certutil.GenerateSelfSignedCertKey(Address, nil, nil)
	return [2][]byte{cert, key}, err
})

// Start serves again after Stop, at the same socket and port. A different kubelet stands for a change of settings or hardware.
func (s *Server) Start(k *Kubelet) error {
	s.kubelet.Store(k)
	pair, err := servingPair()
	if err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(pair[0], pair[1])
	if err := errors.Join(err, os.WriteFile(s.CAFile, pair[0], 0o600), k.config.Machine.WriteSysfs(s.Sysfs)); err != nil {
		return err
	}

	var listen net.ListenConfig
	port, err := listen.Listen(quietCtx, "tcp", fmt.Sprintf("%s:%d", Address, s.Port))
	if err != nil {
		return err
	}
	s.Port = port.Addr().(*net.TCPAddr).Port
	mux := http.NewServeMux()
	mux.HandleFunc("GET /configz", s.serveConfigz)
	s.http = &http.Server{
		Handler:           mux,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func(server *http.Server) { _ = server.ServeTLS(port, "", "") }(s.http)

	socket, err := listen.Listen(quietCtx, "unix", s.socketPath())
	if err != nil {
		return err
	}
	s.grpc = grpc.NewServer(kubeletgrpc.WithRateLimiter(quietCtx, "podresources", podresources.DefaultQPS, podresources.DefaultBurstTokens))
	podresourcesv1.RegisterPodResourcesListerServer(s.grpc, stagedServer{k.podResources, s})
	go func(server *grpc.Server) { _ = server.Serve(socket) }(s.grpc)
	return nil
}

// Stop drops all connections and the socket, as the end of the kubelet's process does.
func (s *Server) Stop() {
	if s.grpc != nil {
		s.grpc.Stop()
	}
	if s.http != nil {
		_ = s.http.Close()
	}
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	s.Stop()
	_ = os.RemoveAll(s.dir)
}

func (s *Server) serveConfigz(w http.ResponseWriter, r *http.Request) {
	k := s.kubelet.Load()
	if s.authorizer != nil {
		if status := s.authorizer(r, k.Name()); status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]*kubeletv1beta1.KubeletConfiguration{"kubeletconfig": configuration(k.config.Settings)})
}

// configuration goes through the kubelet's own type, so that /configz has the real keys.
func configuration(settings topology.Settings) *kubeletv1beta1.KubeletConfiguration {
	return &kubeletv1beta1.KubeletConfiguration{
		TopologyManagerPolicy:        string(settings.TopologyManagerPolicy),
		TopologyManagerScope:         string(settings.TopologyManagerScope),
		TopologyManagerPolicyOptions: settings.TopologyManagerPolicyOptions,
		CPUManagerPolicy:             settings.CPUManagerPolicy,
		CPUManagerPolicyOptions:      settings.CPUManagerPolicyOptions,
		MemoryManagerPolicy:          settings.MemoryManagerPolicy,
		FeatureGates: map[string]bool{
			string(features.CPUManagerPolicyAlphaOptions): true,
			string(features.PodLevelResourceManagers):     settings.FeatureGates.PodLevelResourceManagers,
		},
	}
}

type stagedServer struct {
	podresourcesv1.PodResourcesListerServer
	server *Server
}

func (s stagedServer) List(ctx context.Context, request *podresourcesv1.ListPodResourcesRequest) (*podresourcesv1.ListPodResourcesResponse, error) {
	s.server.lists.Add(1)
	if Stage(s.server.stage.Load()) != StageRunning {
		return &podresourcesv1.ListPodResourcesResponse{}, nil
	}
	return s.PodResourcesListerServer.List(ctx, request)
}

func (s stagedServer) GetAllocatableResources(ctx context.Context, request *podresourcesv1.AllocatableResourcesRequest) (*podresourcesv1.AllocatableResourcesResponse, error) {
	if Stage(s.server.stage.Load()) == StageNoManagers {
		return &podresourcesv1.AllocatableResourcesResponse{}, nil
	}
	return s.PodResourcesListerServer.GetAllocatableResources(ctx, request)
}
