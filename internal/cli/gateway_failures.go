package cli

import (
	"context"
	"slices"
	"time"

	"patchbay/mcp"
)

// reportLaterFailures says why a server stops working after the gateway's start, as one that was idle may when it is
// checked or called. It says so once, and again only if the server has worked in between.
func reportLaterFailures(ctx context.Context, console *console, hub *mcp.Hub, reported map[string]bool) {
	// This keeps the changes that every call makes from costing a look each.
	const lookDelay = 100 * time.Millisecond
	for ctx.Err() == nil {
		changed := hub.Changed.Next()
		states := hub.States()
		for _, branch := range hub.Branches() {
			states = append(states, branch.States()...)
		}
		for _, state := range newFailures(states, reported) {
			failure := &mcp.UnavailableError{Server: state.Name, Status: state.Status, Reason: state.Reason}
			console.warn("Left out: %v", failure)
		}
		select {
		case <-changed:
			time.Sleep(lookDelay)
		case <-ctx.Done():
		}
	}
}

// newFailures returns the failures that have not been reported, and notes them. A name may have several states.
func newFailures(states []*mcp.State, reported map[string]bool) []*mcp.State {
	for name := range reported {
		isDown := func(state *mcp.State) bool { return state.Name == name && !state.Status.Offers() }
		if !slices.ContainsFunc(states, isDown) {
			delete(reported, name)
		}
	}
	var failures []*mcp.State
	for _, state := range states {
		hasFailed := state.Status == mcp.Failed || state.Status == mcp.Unauthenticated
		if hasFailed && !reported[state.Name] {
			reported[state.Name] = true
			failures = append(failures, state)
		}
	}
	return failures
}
