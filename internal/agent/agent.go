// Package agent is the loop behind the chat, headless runs and HTTP. It is a state machine over the thread store:
// it takes input or decisions, emits events, and ends as done or interrupted. It never waits for a person.
//
// Agent.Begin takes a thread, and Run.Finish then repeats these steps until the model has answered:
//
//  1. Ask the model (generate.go), with a request that prompt.go builds and summary.go keeps within its window.
//  2. Plan what happens to each call in the answer (approval.go). If any call needs a person, the plan is stored and
//     the run ends. A later run brings their decisions (decisions.go).
//  3. Run the calls (calls.go), and store their results (results.go).
//
// Each step is stored before anything acts on it, so that any process can go on from where another has stopped.
package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/settings"
	"patchbay/internal/text/redact"
)

// DefaultMaxTurns bounds the model's calls in one run.
const DefaultMaxTurns = 100

// ErrNotReady marks a run that was refused because something which the agent depends on is down.
var ErrNotReady = errors.New("the agent cannot run")

// Agent is everything that the loop is given. Its functions are asked again at each step,
// so that logins, reloads and filters apply to a conversation that is under way.
type Agent struct {
	// ID keeps this agent's threads apart. It is "" for the built-in one.
	ID string
	// Project is where the tools work, or "" if that is nowhere on the host.
	// A thread goes on only in the project where it began.
	Project string
	// Instructions follows the built-in part of the system prompt.
	Instructions string
	// Model names the model to use when a run names none.
	Model func() string

	Store    func() (*threads.Store, error)
	Settings func() settings.Settings
	Open     func(model string) (llm.Model, error)
	Tools    func(threads.Thread) (tools.Set, error)
	// Memory returns the text that every run starts with. It may be nil.
	Memory func(context.Context) (string, error)
	// Guidance returns the files of standing instructions, and why any was left out. It may be nil.
	Guidance func(context.Context) ([]GuidanceFile, []error)
	// Ready returns an error if no run may start now.
	Ready func(context.Context) error

	// Secrets are masked in what reaches a model or the store.
	Secrets *redact.Redactor
	// Sandboxes is nil for an agent that has none.
	Sandboxes *sandbox.Pool

	Policy     Policy
	Middleware middleware.Chain

	withheld withheldTools

	// mu guards stopping, so that no run is added to runs once Wait has begun.
	mu       sync.Mutex
	stopping bool
	runs     sync.WaitGroup
}

// Wait refuses any further run, and returns once every run under way has stored its last step.
func (a *Agent) Wait() {
	a.mu.Lock()
	a.stopping = true
	a.mu.Unlock()
	a.runs.Wait()
}

// addRun counts a run as under way, unless the agent is stopping.
func (a *Agent) addRun() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopping {
		return fmt.Errorf("%w: patchbay is stopping", ErrNotReady)
	}
	a.runs.Add(1)
	return nil
}

// Request starts a run, with input, with decisions, or with neither to go on from where the thread stopped.
type Request struct {
	// Thread is the id of a thread that exists. With "", the run makes a new one of the person's own.
	Thread string
	Input  []llm.Message
	Resume *Resume
	// Dismiss ends the turn where it is. The calls that wait are not run, and the model is not asked.
	Dismiss bool
	// StartFrom returns the state that the run goes on from, or refuses the request. It is called once the run has its
	// thread, before anything is stored. If it is nil, the run goes on from the latest state.
	StartFrom func(thread string, latest *threads.State) (*threads.State, error)
	// Queue holds what the person sends while the run is under way. It may be nil.
	Queue Queue
	// RecoverOnly closes the calls that a dead run had started, and goes no further.
	RecoverOnly bool

	Model string
	Mode  Mode
	// Allow holds the patterns of tools that run unasked.
	Allow []string
	// Context holds values for middleware and tools, which the model is never shown.
	Context  map[string]string
	MaxTurns int
	// Emit is called for one event at a time. It may be nil.
	Emit func(Event)
	// Watch asks for events on the activity of the calls that are running.
	Watch bool
}

// Event is something that a run has to show. One of its fields is set.
type Event struct {
	Delta llm.Delta
	// Step has just been stored.
	Step   *threads.Step
	Notice string
	// Activity comes only between the step that starts its call and the one with the result.
	Activity *Activity
}

// Outcome is how a run ended.
type Outcome struct {
	// Waiting is set when a person must decide.
	Waiting *threads.Plan
	Answer  string
	Usage   llm.Usage
}
