package testenv

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// Main is the body of a TestMain: it starts a cluster, hands it to setup, runs the tests and stops the cluster.
// It also makes Gomega's Eventually wait for Patience.
func Main(m *testing.M, options Options, setup func(*Cluster) error) {
	gomega.SetDefaultEventuallyTimeout(Patience)
	gomega.SetDefaultEventuallyPollingInterval(PollInterval)
	gomega.SetDefaultConsistentlyPollingInterval(PollInterval)
	code, err := runTests(m, options, setup)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M, options Options, setup func(*Cluster) error) (code int, err error) {
	// Fuzz tests use no cluster, and each of their workers would start one.
	if flag.Parse(); flag.Lookup("test.fuzz").Value.String() != "" && flag.Lookup("test.run").Value.String() == "^$" {
		return m.Run(), nil
	}
	cluster, err := Start(options)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := setup(cluster); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// NewNamespace creates a namespace with a fresh name, which keeps a test apart from the others.
func (c *Cluster) NewNamespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{GenerateName: "test-"}
	if err := c.Client.Create(t.Context(), namespace); err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	return namespace.Name
}

// StartForTest starts a process that ends with the test, and shows its log if the test fails.
func (c *Cluster) StartForTest(t testing.TB, command Command) *Process {
	t.Helper()
	process, err := c.StartProcess(command)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Logf("log of %s:\n%s", filepath.Base(command.Path), process.Tail())
		}
	})
	return process
}

// UpstreamFile returns the path of a file of another project that serves as outside truth.
// Such files are kept beside the checkout, not in it, so the test is skipped where they are absent.
func UpstreamFile(t testing.TB, name string) string {
	t.Helper()
	dir := RepoFile("../shared/upstream")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("needs upstream's %s, which is not part of this repository: %v", name, err)
	}
	return filepath.Join(dir, name)
}
