package testenv

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

var handedOut sync.Map

// FreeAddress returns a loopback host:port for a program that must be told where to listen.
// The port lies below the range that the kernel gives to outgoing connections and to listeners
// on port 0, so neither takes it before that program starts.
func FreeAddress() (string, error) {
	const first, count, attempts = 12000, 18000, 100
	for range attempts {
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(first+rand.IntN(count)))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}
