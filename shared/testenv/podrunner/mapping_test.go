package podrunner

import (
	"testing"

	. "github.com/onsi/gomega"
)

func mappedLaunch() *Launch {
	return &Launch{
		root:   "/tmp/root",
		mounts: []mount{{path: "/etc/app/certs", local: "/tmp/certs"}, {path: "/etc/app", local: "/tmp/app"}, {path: "/tmp", local: "/tmp/scratch"}},
		container: &container{pod: &Pod{
			hosts:     map[string]string{"api:6443": "127.0.0.1:1"},
			addresses: map[int32]string{8080: "127.0.0.1:2"},
		}},
	}
}

func TestArgumentsAreMapped(t *testing.T) {
	for arg, want := range map[string]string{
		"--config=/etc/app/a.yaml":     "--config=/tmp/app/a.yaml",
		"--dir=/etc/app/certs":         "--dir=/tmp/certs",
		"--dir=/etc/apple":             "--dir=/tmp/root/etc/apple",
		"--dirs=/etc/app,/tmp/x":       "--dirs=/tmp/app,/tmp/scratch/x",
		"--socket=unix:///etc/app/s":   "--socket=unix:///tmp/app/s",
		"--image=registry/etc/app:1":   "--image=registry/etc/app:1",
		"--url=https://api:6443/tmp/x": "--url=https://127.0.0.1:1/tmp/x",
		"--url=https://my-api:6443":    "--url=https://my-api:6443",
		"--listen=:8080":               "--listen=127.0.0.1:2",
		"--listen=0.0.0.0:8080":        "--listen=127.0.0.1:2",
		"--listen=[::]:8080":           "--listen=127.0.0.1:2",
		"--secure-port=8080":           "--secure-port=2",
		"--count=8080":                 "--count=8080",
		"--empty=":                     "--empty=",
	} {
		NewWithT(t).Expect(mappedLaunch().mapArgs([]string{arg})).To(ConsistOf(want))
	}
	NewWithT(t).Expect(mappedLaunch().mapArgs([]string{"--port", "8080", "8080"})).To(Equal([]string{"--port", "2", "8080"}))
}

func TestFilesAreMapped(t *testing.T) {
	NewWithT(t).Expect(mappedLaunch().mapText(`{"file":"/etc/app/k","url":"/readyz","qps":8080,"server":"https://api:6443"}`)).
		To(Equal(`{"file":"/tmp/app/k","url":"/readyz","qps":8080,"server":"https://127.0.0.1:1"}`))
}
