//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// session is a client in a pseudo-terminal that answers queries as a real one does.
type session struct {
	*client
	start time.Time

	mu       sync.Mutex
	emulator *vt.Emulator
	drawn    time.Time
}

func inPanel(measure func(*session) (float64, error)) sampler {
	return func(c *client, args []string) (float64, error) {
		const width, height = 120, 36
		_ = os.Remove(c.listed())
		s := &session{client: c, emulator: vt.NewEmulator(width, height)}
		cmd := c.command(args)
		s.start = time.Now()
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: width, Rows: height})
		if err != nil {
			return 0, err
		}
		defer terminal.Close()
		go func() { _, _ = io.Copy(terminal, s.emulator) }()
		go func() { _, _ = io.Copy(s, terminal) }()
		return measure(s)
	}
}

func (s *session) Write(p []byte) (int, error) {
	arrived := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.emulator.Write(p)
	if s.drawn.IsZero() && strings.TrimSpace(s.emulator.String()) != "" {
		s.drawn = arrived
	}
	return n, err
}

// await returns the time from the start to a moment, which is zero until it has come. It may poll slowly, since the
// moment was noted when it happened.
func (s *session) await(moment func() time.Time) (float64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), workTimeout)
	defer cancel()
	for ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
		s.mu.Lock()
		at := moment()
		s.mu.Unlock()
		if !at.IsZero() {
			return milliseconds(at.Sub(s.start)), nil
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return 0, fmt.Errorf("gave up waiting on:\n%s", s.emulator.String())
}

func (s *session) firstFrame() (float64, error) {
	return s.await(func() time.Time { return s.drawn })
}

func (s *session) allListed() (float64, error) {
	return s.await(func() time.Time {
		times := s.listings()
		if len(times) < serverCount {
			return time.Time{}
		}
		return slices.MaxFunc(times[:serverCount], time.Time.Compare)
	})
}

func settled(read func() float64) func(*session) (float64, error) {
	return func(s *session) (float64, error) {
		if _, err := s.allListed(); err != nil {
			return 0, err
		}
		time.Sleep(settleDelay)
		return read(), nil
	}
}
