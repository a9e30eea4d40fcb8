//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// groupTimeout is how long a group has to get its tools and make its call.
const groupTimeout = 90 * time.Second

// group is some clients that start at the same moment. When all have their tools, one of them calls a server.
type group struct {
	ctx context.Context
	// fail ends the group.
	fail     context.CancelCauseFunc
	arrivals chan time.Time
	turn     chan struct{}
	results  chan string
}

// newGroup returns a group, and the function that ends it with all its processes.
func newGroup(size int) (*group, func()) {
	limited, cancel := context.WithTimeoutCause(context.Background(), groupTimeout, errors.New("gave up waiting"))
	ctx, fail := context.WithCancelCause(limited)
	g := &group{
		ctx:      ctx,
		fail:     fail,
		arrivals: make(chan time.Time, size),
		turn:     make(chan struct{}, 1),
		results:  make(chan string, 1),
	}
	return g, func() {
		cancel()
		endLeftovers()
	}
}

// arrive notes that a client has all its tools. It returns true when that client is to make the call, and false when
// the group ends.
func (g *group) arrive() bool {
	g.arrivals <- time.Now()
	_, err := receive(g.ctx, g.turn)
	return err == nil
}

// awaitTools returns when the last of so many clients got its tools.
func (g *group) awaitTools(size int) (time.Time, error) {
	var last time.Time
	for range size {
		arrived, err := receive(g.ctx, g.arrivals)
		if err != nil {
			return time.Time{}, fmt.Errorf("a client did not get all its tools: %w", err)
		}
		last = arrived
	}
	return last, nil
}

// useServer has one client make the call, and checks its result.
func (g *group) useServer() error {
	g.turn <- struct{}{}
	result, err := receive(g.ctx, g.results)
	if err != nil {
		return fmt.Errorf("the call got no result: %w", err)
	}
	if !strings.Contains(result, benchValue) {
		return fmt.Errorf("the call went wrong: %s", result)
	}
	return nil
}

func receive[T any](ctx context.Context, from <-chan T) (T, error) {
	select {
	case value := <-from:
		return value, nil
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
