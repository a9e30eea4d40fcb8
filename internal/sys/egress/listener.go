package egress

import (
	"context"
	"net"
	"sync"

	"golang.org/x/sync/semaphore"
)

// maxConnections keeps a confined process from using up patchbay's descriptors and memory. Any more wait their turn.
const maxConnections = 512

// limitedListener differs from netutil's in that its connections can still be half closed.
type limitedListener struct {
	*net.TCPListener
	life  context.Context
	slots *semaphore.Weighted
}

func newLimitedListener(life context.Context, listener *net.TCPListener) limitedListener {
	return limitedListener{TCPListener: listener, life: life, slots: semaphore.NewWeighted(maxConnections)}
}

func (l limitedListener) Accept() (net.Conn, error) {
	if err := l.slots.Acquire(l.life, 1); err != nil {
		return nil, err
	}
	release := sync.OnceFunc(func() { l.slots.Release(1) })
	conn, err := l.AcceptTCP()
	if err != nil {
		release()
		return nil, err
	}
	return &limitedConn{TCPConn: conn, release: release}, nil
}

type limitedConn struct {
	*net.TCPConn
	release func()
}

func (c *limitedConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}
