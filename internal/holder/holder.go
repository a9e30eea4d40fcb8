// Package holder is the background process that keeps shared servers running between the runs that use them.
//
// It owns processes only. Each (process.go) is a Hub with one server, which a gateway.Relay serves to every caller
// whose launch is equal (session.go). A process is never started twice: when it ends, so do its sessions, and the next
// caller gets a new one and is told (losses.go). Package shared has the protocol.
package holder

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/sys/proc"
	"patchbay/mcp/shared"
)

// DefaultIdleTimeout is how long a server runs on with no caller.
const DefaultIdleTimeout = 30 * time.Minute

const (
	// emptyTimeout is how long the holder stays with no server, which covers its own start and a restart.
	emptyTimeout  = 5 * time.Second
	checkInterval = time.Second
	// acceptRetryDelay follows a failure to accept, such as for lack of file descriptors.
	acceptRetryDelay = 100 * time.Millisecond
)

// Options is what the holder needs from outside.
type Options struct {
	Home        settings.Home
	Version     string
	IdleTimeout time.Duration
}

type holder struct {
	opts     Options
	listener *shared.Listener
	watchdog proc.Watchdog
	losses   *losses
	// finish makes Run return.
	finish context.CancelFunc
	// work counts the goroutines of callers and of processes.
	work sync.WaitGroup

	mu        sync.Mutex
	processes []*process
	// lastBusy is when the holder last had a process.
	lastBusy time.Time
	// leaving means that no process may be added.
	leaving bool
}

// Run holds the shared servers of a home until none is left or ctx ends. It returns once they are gone.
func Run(ctx context.Context, opts Options) error {
	listener, err := shared.Listen(ctx, opts.Home)
	if err != nil {
		return err
	}
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	h := &holder{opts: opts, listener: listener, losses: loadLosses(opts.Home), finish: finish, lastBusy: time.Now()}
	h.work.Go(func() { h.acceptCallers(ctx) })
	h.watch(ctx)

	h.mu.Lock()
	h.leave()
	for _, p := range h.processes {
		p.end(ending{reason: "the background process that held it was ended", lost: true})
	}
	h.mu.Unlock()
	h.work.Wait()
	h.watchdog.Close()
	return listener.Close()
}

func (h *holder) acceptCallers(ctx context.Context) {
	for {
		caller, err := h.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptRetryDelay)
			continue
		}
		h.work.Go(func() { h.serve(ctx, caller) })
	}
}

// watch returns when the holder has no more reason to run.
func (h *holder) watch(ctx context.Context) {
	ticker := time.NewTicker(min(checkInterval, h.opts.IdleTimeout))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !h.listener.Reachable() {
			// Nobody could stop the servers any more. Writing the record would make a removed home again.
			h.losses.stopSaving()
			return
		}
		h.endIdle()
	}
}

// endIdle ends the processes that have had no caller for too long, and the holder once it has been without any.
func (h *holder) endIdle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.processes {
		if p.callers == 0 && time.Since(p.lastUsed) >= h.opts.IdleTimeout {
			p.end(ending{reason: "it was idle"})
		}
	}
	if len(h.processes) == 0 && time.Since(h.lastBusy) >= emptyTimeout {
		h.leave()
	}
}

// leave sends later callers to a new holder. The caller has locked h.mu.
func (h *holder) leave() {
	h.leaving = true
	h.listener.StopListening()
	h.finish()
}

// join counts a caller in on the process of a launch, which it starts if need be. It returns nil if the holder is
// leaving. Any other result must be passed to part.
func (h *holder) join(delegation shared.Delegation, request shared.Request) *process {
	h.mu.Lock()
	defer h.mu.Unlock()
	for !h.leaving {
		outdated := h.endOutdated(delegation.Launch(), request.Edition)
		p := cmp.Or(h.find(delegation.Launch()), outdated)
		if p == nil {
			p = h.start(delegation, request.StartTimeout)
		}
		if p.ctx.Err() == nil {
			p.callers++
			p.edition = request.Edition
			p.isOutdated = false
			p.isWanted = p.isWanted || !request.OnlyLists
			return p
		}
		// It may hold a port or a lock that its successor needs.
		h.mu.Unlock()
		<-p.gone
		h.mu.Lock()
	}
	return nil
}

// endOutdated is for the other processes of a launch's server, which no caller will ask for again if the person has
// changed its entry or its secrets. One that is in use ends with its last caller. It returns one that is ending, or
// nil if there is none. The caller has locked h.mu.
func (h *holder) endOutdated(launch shared.Launch, edition shared.Edition) *process {
	var leaving *process
	for _, p := range h.processes {
		if p.launch.Name != launch.Name || p.launch.File != launch.File || p.launch.Equal(launch) {
			continue
		}
		p.isOutdated = p.isOutdated || edition.Outdates(p.edition)
		p.endIfOutdated()
		if p.isOutdated && p.ctx.Err() != nil {
			leaving = p
		}
	}
	return leaving
}

// part counts a caller out. A caller that came for the lists may have gone on to call a tool.
func (h *holder) part(p *process) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p.callers--
	p.lastUsed = time.Now()
	p.endIfOutdated()
	if p.callers == 0 && p.wasOnlyListed() {
		p.end(ending{reason: "it was only listed"})
	}
}

// wasOnlyListed reports whether no caller has come for more than the lists. The caller has locked the holder's mu.
func (p *process) wasOnlyListed() bool {
	return !p.isWanted && !p.hub.WasCalled(p.launch.Name)
}

// find returns nil if a launch has no process. The caller has locked h.mu.
func (h *holder) find(launch shared.Launch) *process {
	for _, p := range h.processes {
		if p.launch.Equal(launch) {
			return p
		}
	}
	return nil
}

// start adds a process. The caller has locked h.mu.
func (h *holder) start(delegation shared.Delegation, startTimeout time.Duration) *process {
	p := h.newProcess(delegation)
	h.processes = append(h.processes, p)
	h.work.Go(func() {
		p.run(startTimeout, h.losses)
		h.remove(p)
		close(p.gone)
	})
	return p
}

func (h *holder) remove(p *process) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.processes = slices.DeleteFunc(h.processes, func(other *process) bool { return other == p })
	h.lastBusy = time.Now()
}
