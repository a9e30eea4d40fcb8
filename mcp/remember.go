package mcp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"patchbay/mcp/config"
	"patchbay/mcp/link"
	"patchbay/mcp/lists"
	"patchbay/mcp/tool"
)

const (
	// lateToolsDelay is how long a server that is only being listed gets to add tools after it has connected.
	lateToolsDelay = 250 * time.Millisecond
	// startingPeriod is how long after connecting a new list still counts as the one that the server starts with.
	startingPeriod = 5 * time.Second
	// lastListsTimeout bounds what a run that is ending spends on the lists of a server that was new to it.
	lastListsTimeout = 100 * time.Millisecond
)

var errListed = errors.New("the server has been listed")

// memory is what a supervisor needs to remember the lists of one connection.
type memory struct {
	launch    config.Launch
	connected time.Time
	// isCheck means that the server is remembered already, and has been started only to be listed.
	isCheck bool
	// hadNews means that its tools were not remembered as they are.
	hadNews bool
}

// isChecking reports whether a start now would be only to check what is remembered.
func (s *server) isChecking() bool { return !s.keepsRunning.Load() && s.state.Load().Status == Idle }

// offered returns the lists of a server that is idle.
func (s *State) offered() lists.Lists {
	offered := lists.New(s.Info, s.Catalog.Tools)
	offered.Resources = cmp.Or(offered.Resources, s.resources)
	offered.Prompts = cmp.Or(offered.Prompts, s.prompts)
	return offered
}

func (h *Hub) listsFile(launch config.Launch) (lists.File, error) {
	if launch.Remote() {
		return h.lists.File(launch, "")
	}
	program, err := h.Program(launch)
	if err != nil {
		return lists.File{}, err
	}
	return h.lists.File(launch, program)
}

// remember stores lists, and reports whether they were news. If that fails, the server is only started more often.
// Unless checked is zero, it is when they were known to be right.
func (h *Hub) remember(launch config.Launch, offered lists.Lists, checked time.Time) (changed bool) {
	file, err := h.listsFile(launch)
	if err == nil {
		changed, err = file.Save(offered)
	}
	if err == nil && !checked.IsZero() {
		err = file.MarkChecked(checked)
	}
	if err != nil {
		slog.Debug("cannot remember a server's lists", "server", launch.Name, "error", h.opts.Secrets.Error(err))
	}
	return changed
}

// rememberTools follows the publishing of a list, so that nobody waits for it.
func (s *supervisor) rememberTools(l *link.Link, tools []tool.Definition) {
	if s.grant.IsDelegated() {
		// Only the caller knows which values are secrets, so only it may store the lists.
		return
	}
	if s.memory.isCheck {
		// A check stores its outcome once, when it has all of it.
		return
	}
	offered := lists.New(l.Info, tools)
	var checked time.Time
	// An on-demand Hub calls a server as soon as it has connected, and so may never see the tools that come late.
	if offered.Complete() && !s.hub.opts.OnDemand {
		checked = time.Now()
	}
	changed := s.hub.remember(s.memory.launch, offered, checked)
	s.memory.hadNews = s.memory.hadNews || changed
}

// rememberLateTools leaves out a list that a call may have changed, since the next process will not start with it.
func (s *supervisor) rememberLateTools(l *link.Link, tools []tool.Definition) {
	if !s.wasCalled.Load() && time.Since(s.memory.connected) < startingPeriod {
		s.rememberTools(l, tools)
	}
}

// rememberTheRest asks a new server for its resources and prompts before it stops, when nothing else needs it.
func (s *supervisor) rememberTheRest(ctx context.Context, l *link.Link) {
	isAsStarted := !s.wasCalled.Load() && time.Since(s.memory.connected) < lists.FreshFor
	state := s.state.Load()
	if !s.memory.hadNews || !isAsStarted || s.memory.launch.Remote() || !state.Status.Offers() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastListsTimeout)
	defer cancel()
	offered := lists.New(l.Info, state.Catalog.Tools)
	var requests sync.WaitGroup
	requests.Go(func() { offered.Resources = fetchItems(ctx, l.Resources) })
	offered.Prompts = fetchItems(ctx, l.Prompts)
	requests.Wait()
	if s.hub.remembersOtherTools(s.memory.launch, offered.Tools) {
		// The server has been upgraded, and another run has listed a newer process.
		return
	}
	var checked time.Time
	if offered.Complete() {
		// This process runs the code that it started with, so a later edit must still make a check due.
		checked = s.memory.connected
	}
	s.hub.remember(s.memory.launch, offered, checked)
}

// remembersOtherTools is also true if a newer process has failed to start, and so nothing is remembered.
func (h *Hub) remembersOtherTools(launch config.Launch, tools lists.Items) bool {
	file, err := h.listsFile(launch)
	if err != nil {
		return true
	}
	stored, _ := file.Load()
	// Masked tools never equal the server's own, so they show nothing.
	return stored.Tools != tools && !stored.ToolsMasked
}

// fetchItems takes a refusal for an empty list. It returns Unknown if there was no answer.
func fetchItems(ctx context.Context, list func(context.Context) ([]tool.Listing, error)) lists.Items {
	listings, err := list(ctx)
	if _, refused := errors.AsType[*link.RPCError](err); err != nil && !refused {
		return lists.Unknown
	}
	return lists.ItemsOf(listings)
}

// forget drops the lists of a local server that did not start, so that the next run finds that out at once.
func (s *supervisor) forget(attempt context.Context) {
	launch := s.memory.launch
	if attempt.Err() != nil || launch.Command == "" || s.grant.IsDelegated() {
		return
	}
	if file, err := s.hub.listsFile(launch); err == nil {
		// If the lists stay, the next check fails as this start has.
		_ = file.Forget()
	}
}

// listAndRest takes all the lists of a server that nobody has called, and then stops it, unless somebody has by then.
func (s *server) listAndRest(attempt context.Context, l *link.Link, launch config.Launch) (isResting bool) {
	s.refreshListings(attempt, l)
	sleep(attempt, l, lateToolsDelay)
	s.awaitRelist(attempt, l)
	if s.listingsOutdated.Load() {
		s.refreshListings(attempt, l)
	}
	current, _ := s.current()
	if current.link != l || attempt.Err() != nil || l.Err() != nil || s.wasCalled.Load() {
		return false
	}
	s.hub.remember(launch, current.state.offered(), time.Now())
	s.update(func(state *State) {
		if s.link != l || s.keepsRunning.Load() {
			return
		}
		isResting = true
		s.dropLink(phaseIdle)
		s.cancelAttempt(errListed)
		state.Info.PID = 0
	})
	return isResting
}

// refreshListings publishes the resources and the prompts, each as soon as it comes.
func (s *server) refreshListings(attempt context.Context, l *link.Link) {
	s.listingsOutdated.Store(false)
	ctx, cancel := context.WithTimeout(attempt, s.hub.currentTimeouts().Connect)
	defer cancel()
	refresh := func(list func(context.Context) ([]tool.Listing, error), field func(*lists.Lists) *lists.Items) {
		items := fetchItems(ctx, list)
		s.update(func(state *State) {
			if s.link != l || attempt.Err() != nil || l.Err() != nil {
				return
			}
			offered := lists.Lists{Resources: state.resources, Prompts: state.prompts}
			// A list that never comes stays as it was, and must not keep a client waiting.
			*field(&offered) = cmp.Or(items, *field(&offered), lists.None)
			state.setListings(offered)
		})
	}
	var requests sync.WaitGroup
	requests.Go(func() { refresh(l.Resources, func(offered *lists.Lists) *lists.Items { return &offered.Resources }) })
	refresh(l.Prompts, func(offered *lists.Lists) *lists.Items { return &offered.Prompts })
	requests.Wait()
}

// beginListing has a server that nobody has called listed and stopped. It returns a function that waits for that.
func (s *supervisor) beginListing(attempt context.Context, l *link.Link) (wait func()) {
	var listing sync.WaitGroup
	if s.keepsRunning.Load() {
		s.endCheck()
		if state := s.state.Load(); state.resources != lists.Unknown || state.prompts != lists.Unknown {
			// Clients may hold remembered lists, and must hear if those were wrong.
			listing.Go(func() { s.refreshListings(attempt, l) })
		}
		return listing.Wait
	}
	launch := s.memory.launch
	endCheck := s.endCheck
	listing.Go(func() {
		isResting := s.listAndRest(attempt, l, launch)
		if !isResting {
			// The server may run for hours now, and the next must not wait for that.
			endCheck()
		}
	})
	return listing.Wait
}

// finishAttempt follows the end of the server's process.
func (s *supervisor) finishAttempt() {
	s.endCheck()
	if _, phase := s.current(); phase == phaseIdle {
		// An idle program would keep for minutes the memory that the listing took.
		debug.FreeOSMemory()
	}
}
