package faultproxy

import (
	"bytes"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// DelayWatches makes each later event of the resource's watches, open ones too, arrive late by delay.
func (p *Proxy) DelayWatches(resource string, delay time.Duration) {
	p.lagOf(resource).delay.Store(int64(delay))
}

// HoldWatches keeps back all events of the resource's watches until release is called, so a cache
// stays stale for exactly as long as a test needs. Informers also get their first list through a
// watch: let them sync first. A resource takes one hold at a time.
func (p *Proxy) HoldWatches(resource string) (release func()) {
	lag := p.lagOf(resource)
	released := make(chan struct{})
	lag.hold.Store(&released)
	return sync.OnceFunc(func() { close(released) })
}

// BreakWatches ends every open watch. The events that were being kept back are lost.
func (p *Proxy) BreakWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.breakWatches()
	p.watching, p.breakWatches = context.WithCancel(context.Background())
}

func (p *Proxy) onBreak(do func()) (stop func() bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return context.AfterFunc(p.watching, do)
}

// ExpiredWatches counts the times that the API server has told a watch that its version is too old.
func (p *Proxy) ExpiredWatches() (count int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, lag := range p.lags {
		count += lag.expired.Load()
	}
	return count
}

// lag is how late the watches of one resource are.
type lag struct {
	expired atomic.Int64
	delay   atomic.Int64
	hold    atomic.Pointer[chan struct{}]
}

func (p *Proxy) lagOf(resource string) *lag {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lags[resource] == nil {
		p.lags[resource] = &lag{}
	}
	return p.lags[resource]
}

type chunk struct {
	data []byte
	due  time.Time
}

// wrap returns the stream, late. It reads ahead, because the API server drops a watcher that does not read.
func (l *lag) wrap(ctx context.Context, stream io.ReadCloser) io.ReadCloser {
	const readAhead = 1 << 14
	chunks := make(chan chunk, readAhead)
	go l.receive(ctx, stream, chunks)
	reader, writer := io.Pipe()
	go func() {
		defer writer.Close()
		for next := range chunks {
			if l.wait(ctx, next.due); ctx.Err() != nil {
				return
			}
			if _, err := writer.Write(next.data); err != nil {
				return
			}
		}
	}()
	return reader
}

func (l *lag) receive(ctx context.Context, stream io.ReadCloser, chunks chan<- chunk) {
	defer close(chunks)
	defer stream.Close()
	buffer := make([]byte, bufferSize)
	for {
		n, err := stream.Read(buffer)
		if bytes.Contains(buffer[:n], []byte("too old")) { // in JSON and in protobuf alike
			l.expired.Add(1)
		}
		select {
		case chunks <- chunk{data: bytes.Clone(buffer[:n]), due: time.Now().Add(time.Duration(l.delay.Load()))}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (l *lag) wait(ctx context.Context, due time.Time) {
	sleep(ctx, time.Until(due))
	if released := l.hold.Load(); released != nil {
		select {
		case <-*released:
		case <-ctx.Done():
		}
	}
}
