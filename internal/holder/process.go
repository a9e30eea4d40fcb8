package holder

import (
	"context"
	"errors"
	"strings"
	"time"

	"patchbay/internal/gateway"
	"patchbay/internal/text/redact"
	"patchbay/mcp"
	"patchbay/mcp/shared"
	"patchbay/trust"
)

const (
	// defaultStartTimeout is for a caller that has set no limit.
	defaultStartTimeout = 5 * time.Minute
	// callTimeout never applies: each caller keeps its own time, and cancels what takes too long.
	callTimeout = 24 * time.Hour
	// replyGrace lets the last replies of a server that has exited reach their callers.
	replyGrace = 100 * time.Millisecond
)

// ending is why a process has ended.
type ending struct {
	reason string
	// asked means that the person wanted it, and stopped that they want no new process either.
	asked   bool
	stopped bool
	// lost means that it ended while it may have held state that someone counts on.
	lost bool
	// tooSlow means that it did not start within the time of the caller that asked for it.
	tooSlow bool
	// setupFault means that no later start would do better.
	setupFault bool
}

func (e ending) Error() string { return e.reason }

// process is one run of one server.
type process struct {
	launch shared.Launch
	grant  trust.Grant
	hub    *mcp.Hub
	// ctx is cancelled, with an ending as its cause, when the process must end. gone is closed once it has.
	ctx    context.Context
	cancel context.CancelCauseFunc
	gone   chan struct{}

	// ready is closed once the server works. The two fields below are set before that.
	ready chan struct{}
	relay *gateway.Relay
	// afresh means that it takes the place of a process that was lost.
	afresh bool

	// holder.mu guards these.
	callers  int
	lastUsed time.Time
	// isWanted means that some caller has come for more than the lists.
	isWanted bool
	// edition is that of its latest caller, and isOutdated means that its server has had a caller with another since.
	edition    shared.Edition
	isOutdated bool
}

func (h *holder) newProcess(delegation shared.Delegation) *process {
	launch := delegation.Launch()
	// The Hub then adds nothing of the holder's to the environment.
	home := h.opts.Home
	home.Shell = launch.Shell()
	// Each caller masks the secrets that it knows.
	noSecrets := &redact.Redactor{}
	hub := mcp.NewHub(mcp.Options{
		Home:     home,
		Secrets:  noSecrets,
		Watchdog: &h.watchdog,
		Version:  h.opts.Version,
		Live:     true,
	})
	ctx, cancel := context.WithCancelCause(context.Background())
	return &process{
		launch: launch,
		grant:  trust.Delegated(delegation),
		hub:    hub,
		ctx:    ctx,
		cancel: cancel,
		gone:   make(chan struct{}),
		ready:  make(chan struct{}),
	}
}

// end does nothing to a process that is ending already.
func (p *process) end(why ending) { p.cancel(why) }

// endIfOutdated spares a process that is in use. The caller has locked holder.mu.
func (p *process) endIfOutdated() {
	if p.isOutdated && p.callers == 0 {
		p.end(ending{reason: "its settings have changed", asked: true})
	}
}

// ending waits until the process must end, and says why.
func (p *process) ending() ending {
	<-p.ctx.Done()
	why, _ := errors.AsType[ending](context.Cause(p.ctx))
	return why
}

// run starts the server, and returns once it has ended and is gone.
func (p *process) run(startTimeout time.Duration, losses *losses) {
	p.afresh = losses.awaitPredecessor(p.ctx, p.launch)
	// This is rounded up, so that the caller's own time runs out first.
	startTimeout = max(0, startTimeout).Truncate(time.Second) + time.Second
	began := time.Now()
	p.hub.Apply([]trust.Grant{p.grant}, mcp.Timeouts{Connect: startTimeout, Call: callTimeout})
	if err := p.hub.Await(p.ctx, p.launch.Name); err != nil {
		tooSlow := time.Since(began) >= startTimeout
		p.end(ending{reason: p.failure(), tooSlow: tooSlow, setupFault: p.state().IsSetupFault})
		p.hub.Close()
		return
	}
	losses.add(p.launch, p.state().Info.PID)
	p.relay = gateway.NewRelay(p.ctx, p.hub, p.launch.Name)
	close(p.ready)

	if err := p.hub.Changed.Until(p.ctx, func() bool { return p.state().Status != mcp.OK }); err == nil {
		time.Sleep(replyGrace)
		p.end(ending{reason: p.failure(), lost: true})
	}
	p.hub.Close()
	why := p.ending()
	losses.settle(p.launch, why.lost || (p.lossIsNews() && !why.asked))
}

func (p *process) state() *mcp.State {
	state, err := p.hub.State(p.launch.Name)
	if err != nil {
		return &mcp.State{Status: mcp.Connecting}
	}
	return state
}

// failure leaves out the working directory, since the caller's Hub adds that.
func (p *process) failure() string {
	return strings.Replace(p.state().Reason, " (in "+p.launch.Dir+")", "", 1)
}

// works reports whether the server can take a request now. It knows of an exit before the state does.
func (p *process) works() bool {
	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	return p.hub.Await(noWait, p.launch.Name) == nil
}

// lossIsNews holds until a tool is called, so that a caller who only lists cannot use the notice up.
func (p *process) lossIsNews() bool { return p.afresh && p.state().Stats.Calls == 0 }

// describe needs holder.mu to be locked.
func (p *process) describe() shared.Server {
	return shared.Server{
		Name:      p.launch.Name,
		PID:       p.state().Info.PID,
		Callers:   p.callers,
		File:      p.launch.File,
		Variables: p.edition.Variables,
	}
}
