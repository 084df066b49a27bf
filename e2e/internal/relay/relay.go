// Package relay passes TCP connections on, so that pods can reach stand-ins that listen on the suite's loopback.
package relay

import (
	"context"
	"io"
	"net"
)

// Start listens at address until ctx ends, and connects each caller to target. It returns where it listens.
func Start(ctx context.Context, address, target string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go pass(ctx, caller, target)
		}
	}()
	return listener.Addr().String(), nil
}

func pass(ctx context.Context, caller net.Conn, target string) {
	defer caller.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return // the caller sees its connection close
	}
	go func() {
		_, _ = io.Copy(server, caller)
		_ = server.Close()
	}()
	_, _ = io.Copy(caller, server)
}
