package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"patchbay/internal/text/jsontext"
)

// probeTimeout is how long a server on this machine may keep a survey waiting. A port with no server refuses at once,
// and a machine that is running a model is often busy.
const probeTimeout = 4 * time.Second

// Readiness is how near a provider is to being usable.
type Readiness int

// The nearest comes first.
const (
	// Running means that it is on this machine, and answers.
	Running Readiness = iota
	HasKey
	// Keyless means that it is on another machine, and is set up without a key.
	Keyless
	NeedsKey
	// NotRunning means that its address is on this machine, and no model server answers there.
	NotRunning
	// Blocked means that something other than a missing key is in the way.
	Blocked
)

// ProviderState is what a survey has found out about one provider.
type ProviderState struct {
	Name      string
	Readiness Readiness
	// Obstacle says why a provider that needs a key, or is blocked, cannot be used.
	Obstacle error
}

// Survey lists the providers, with the readiest first. It contacts only those on this machine that have no key.
func (d Directory) Survey(ctx context.Context) []ProviderState {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var states []ProviderState
	for name, obstacle := range d.Providers() {
		states = append(states, ProviderState{Name: name, Obstacle: obstacle})
	}
	var probes sync.WaitGroup
	for i, state := range states {
		probes.Go(func() { states[i].Readiness = d.readiness(ctx, state) })
	}
	probes.Wait()
	slices.SortFunc(states, func(a, b ProviderState) int {
		return cmp.Or(cmp.Compare(a.Readiness, b.Readiness), cmp.Compare(a.Name, b.Name))
	})
	return states
}

func (d Directory) readiness(ctx context.Context, state ProviderState) Readiness {
	if _, lacksKey := errors.AsType[*MissingKeyError](state.Obstacle); lacksKey {
		return NeedsKey
	}
	opened, err := resolveToDescribe(d.Settings(), state.Name, "")
	switch {
	case state.Obstacle != nil || err != nil:
		return Blocked
	case opened.to.key != "":
		return HasKey
	case !isOnThisMachine(opened.to.baseURL):
		return Keyless
	}
	// Any web server may be on a port such as 8080, so it takes an answer in JSON to count.
	list, err := getModels(ctx, opened.api, opened.to)
	if err == nil && jsontext.Valid(string(list)) {
		return Running
	}
	if refusal, refused := errors.AsType[*statusError](err); refused && jsontext.Valid(refusal.body) {
		return Running
	}
	return NotRunning
}

// IsKeyRefused reports whether an error of List means that the provider does not take the key.
func IsKeyRefused(err error) bool {
	refusal, refused := errors.AsType[*statusError](err)
	return refused && refusal.status == http.StatusUnauthorized
}
