package holder

import (
	"context"
	"fmt"

	"patchbay/mcp/shared"
)

// serve answers the first line of a connection, and stays for the session if that begins one.
func (h *holder) serve(ctx context.Context, caller *shared.Caller) {
	defer caller.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = caller.Close() })
	request, delegation, err := caller.ReadRequest()
	stopWatching()

	var reply shared.Reply
	switch {
	case err != nil:
		reply.Error = "the background process cannot read the request: " + err.Error()
	case request.Action == shared.ActionList:
		reply.Servers = h.list()
	case request.Action == shared.ActionStop && request.File != "":
		reply.Servers = h.withdraw(request.Name, request.File)
	case request.Action == shared.ActionStop:
		reply.Servers = h.stop(request.Name)
	case !delegation.Valid():
		reply = h.refuseOtherBuild()
	case request.Action == shared.ActionRestart:
		restarted := ending{reason: "it was restarted", asked: true}
		reply.Servers = h.endAll(restarted, delegation.Launch().Equal)
	case request.Action == shared.ActionFind:
		reply.Servers = h.listInUse(delegation.Launch())
	case request.Action == shared.ActionAttach:
		h.attach(caller, delegation, request)
		return
	default:
		reply.Error = fmt.Sprintf("the background process has no action %q", request.Action)
	}
	// A caller that has gone needs no reply.
	_ = caller.Reply(reply)
}

func (h *holder) list() []shared.Server {
	h.mu.Lock()
	defer h.mu.Unlock()
	var servers []shared.Server
	for _, p := range h.processes {
		servers = append(servers, p.describe())
	}
	return servers
}

// listInUse lists the process of a launch, if it works and would stay without its present callers.
func (h *holder) listInUse(launch shared.Launch) []shared.Server {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.find(launch)
	if p == nil || p.ctx.Err() != nil {
		return nil
	}
	server := p.describe()
	if server.PID == 0 || p.wasOnlyListed() {
		return nil
	}
	return []shared.Server{server}
}

// stop ends the processes of a name, or all of them for "". The holder leaves with the last.
func (h *holder) stop(name string) []shared.Server {
	stopped := ending{reason: "it was stopped by `patchbay mcp stop`", asked: true, stopped: true}
	servers := h.endAll(stopped, func(launch shared.Launch) bool { return name == "" || launch.Name == name })
	h.losses.forget(name)
	h.leaveIfEmpty()
	return servers
}

// withdraw ends the processes of one server. It counts as a stop, since a caller that attached again at once would
// start the very launch that the person has just taken back.
func (h *holder) withdraw(name, file string) []shared.Server {
	withdrawn := ending{reason: "it was stopped, since its settings have changed", asked: true, stopped: true}
	isItsLaunch := func(launch shared.Launch) bool { return launch.Name == name && launch.File == file }
	servers := h.endAll(withdrawn, isItsLaunch)
	h.leaveIfEmpty()
	return servers
}

// endAll ends the processes whose launch matches, and returns them once they are gone.
func (h *holder) endAll(why ending, matches func(shared.Launch) bool) []shared.Server {
	var ended []*process
	var servers []shared.Server
	h.mu.Lock()
	for _, p := range h.processes {
		if matches(p.launch) {
			ended = append(ended, p)
			servers = append(servers, p.describe())
			p.end(why)
		}
	}
	h.mu.Unlock()
	for _, p := range ended {
		<-p.gone
	}
	return servers
}

// refuseOtherBuild makes way for the caller's build only if no server's state is lost by that.
func (h *holder) refuseOtherBuild() shared.Reply {
	leaving := h.leaveIfEmpty()
	return shared.Reply{Leaving: leaving, Servers: h.list(), Error: "the background process is another build"}
}

func (h *holder) leaveIfEmpty() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.processes) == 0 {
		h.leave()
	}
	return h.leaving
}
