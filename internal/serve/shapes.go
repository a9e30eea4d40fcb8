package serve

import (
	"cmp"
	"encoding/json"
	"time"

	"patchbay/internal/agent/threads"
)

// node is the name of a node in the graph. patchbay has no graph, so it uses the names of LangChain's own agents.
type node string

const (
	modelNode node = "model"
	toolsNode node = "tools"
)

// values is what LangGraph calls the state of a graph. At the end of a run it also says how the run ended.
type values struct {
	Messages   []message   `json:"messages,omitzero"`
	Interrupts []interrupt `json:"__interrupt__,omitempty"`
	Notices    []string    `json:"__notices__,omitempty"`
	Error      *runError   `json:"__error__,omitempty"`
}

// errorKind tells a run that has failed from one that was cancelled.
type errorKind string

const (
	failedError    errorKind = "RunError"
	cancelledError errorKind = "Cancelled"
)

type runError struct {
	Error   errorKind `json:"error"`
	Message string    `json:"message"`
}

// asEvent returns the event that ends the stream. A page shows any error to the person, even if they have pressed Stop
// themselves, so a cancellation is only a notice.
func (e *runError) asEvent() threads.Event {
	if e.Error == cancelledError {
		return threads.Event{Name: string(noticeEvent), Data: encode(notice{Message: e.Message})}
	}
	return threads.Event{Name: string(errorEvent), Data: encode(e)}
}

func valuesOf(threadID string, state *threads.State) values {
	messages := make([]message, len(state.Messages))
	for i := range state.Messages {
		messages[i] = messageOf(threadID, state, i)
	}
	return values{Messages: messages}
}

// interrupt asks a person about some calls, in the form of LangChain's human-in-the-loop middleware.
type interrupt struct {
	ID    string          `json:"id"`
	Value approvalRequest `json:"value"`
}

// approvalRequest has one item in each list for each call.
type approvalRequest struct {
	ActionRequests []actionRequest `json:"action_requests"`
	ReviewConfigs  []reviewConfig  `json:"review_configs"`
	// WaitingFor tells a thread's owner that the decisions are someone else's.
	WaitingFor string `json:"waiting_for,omitempty"`
}

type actionRequest struct {
	Name        string          `json:"name"`
	Args        json.RawMessage `json:"args"`
	Description string          `json:"description"`
}

type reviewConfig struct {
	ActionName       string                 `json:"action_name"`
	AllowedDecisions []threads.DecisionType `json:"allowed_decisions"`
}

// interruptsOf returns the one interrupt of a plan that waits. With no plan the list is empty, and not null.
func interruptsOf(plan *threads.Plan) []interrupt {
	if plan == nil {
		return []interrupt{}
	}
	return []interrupt{{ID: plan.ID, Value: forOwner(plan)}}
}

func approvalRequestOf(plan *threads.Plan) approvalRequest {
	var approval approvalRequest
	for _, call := range plan.Asks() {
		action := actionRequest{Name: call.Name, Args: json.RawMessage(call.Arguments), Description: describeCall(call)}
		review := reviewConfig{ActionName: call.Name, AllowedDecisions: call.Allowed}
		approval.ActionRequests = append(approval.ActionRequests, action)
		approval.ReviewConfigs = append(approval.ReviewConfigs, review)
	}
	return approval
}

func describeCall(call threads.PlannedCall) string {
	description := call.Name + " needs approval: " + cmp.Or(call.Reason, "it is not read-only")
	if call.Diff != "" {
		description += "\n\n" + call.Diff
	}
	return description
}

// threadBody is a thread as the API returns it.
type threadBody struct {
	ID             string          `json:"thread_id"`
	CreatedAt      time.Time       `json:"created_at"`
	UpdatedAt      time.Time       `json:"updated_at"`
	StateUpdatedAt time.Time       `json:"state_updated_at"`
	Metadata       json.RawMessage `json:"metadata"`
	Status         threads.Status  `json:"status"`
	Config         struct{}        `json:"config"`
	Values         values          `json:"values"`
	// Error is null unless the last run failed.
	Error *runError `json:"error"`
	// Interrupts holds the interrupt that waits, under its id.
	Interrupts map[string][]interrupt `json:"interrupts"`
}

func threadBodyOf(thread threads.Thread, state *threads.State) threadBody {
	interrupts := map[string][]interrupt{}
	if plan := state.Waiting(); plan != nil {
		interrupts[plan.ID] = interruptsOf(plan)
	}
	return threadBody{
		ID:             thread.ID,
		CreatedAt:      thread.Created.UTC(),
		UpdatedAt:      thread.Updated.UTC(),
		StateUpdatedAt: thread.Updated.UTC(),
		Metadata:       json.RawMessage(thread.Metadata),
		Status:         thread.Status,
		Values:         valuesOf(thread.ID, state),
		Error:          failureOf(thread),
		Interrupts:     interrupts,
	}
}

// failureOf returns nil unless the thread's last run failed. The run itself has the reason.
func failureOf(thread threads.Thread) *runError {
	if thread.Status != threads.Failed {
		return nil
	}
	return &runError{Error: failedError, Message: "the last run failed; a run with no input tries again"}
}

// stateBody is a thread's state as the API returns it.
type stateBody struct {
	Values     values          `json:"values"`
	Next       []node          `json:"next"`
	Tasks      []task          `json:"tasks"`
	Interrupts []interrupt     `json:"interrupts"`
	Metadata   json.RawMessage `json:"metadata"`
	// CreatedAt is null for all but the latest state.
	CreatedAt  *time.Time  `json:"created_at"`
	Checkpoint checkpoint  `json:"checkpoint"`
	Parent     *checkpoint `json:"parent_checkpoint"`
	// The ids of the two checkpoints are repeated for older clients.
	CheckpointID string  `json:"checkpoint_id"`
	ParentID     *string `json:"parent_checkpoint_id"`
}

type task struct {
	ID   string `json:"id"`
	Name node   `json:"name"`
	// Error is null unless the last run failed at this task.
	Error      *string     `json:"error"`
	Interrupts []interrupt `json:"interrupts"`
}

type checkpoint struct {
	Thread    string `json:"thread_id"`
	Namespace string `json:"checkpoint_ns"`
	ID        string `json:"checkpoint_id"`
}

func stateBodyOf(thread threads.Thread, state *threads.State) stateBody {
	interrupts := interruptsOf(state.Waiting())
	next := nextNodes(state)
	tasks := make([]task, len(next))
	for i, name := range next {
		tasks[i] = task{ID: messageID(thread.ID, state.NextMessageNumber()), Name: name, Interrupts: interrupts}
		if failure := failureOf(thread); failure != nil {
			tasks[i].Error = &failure.Message
		}
	}
	body := stateBody{
		Values:     valuesOf(thread.ID, state),
		Next:       next,
		Tasks:      tasks,
		Interrupts: interrupts,
		Metadata:   json.RawMessage(thread.Metadata),
		CreatedAt:  new(thread.Updated.UTC()),
		Checkpoint: checkpointAt(thread.ID, state.Checkpoint()),
	}
	body.CheckpointID = body.Checkpoint.ID
	if len(state.Messages) > 0 {
		body.Parent = new(checkpointAt(thread.ID, parentOf(state.Log, state.Checkpoint())))
		body.ParentID = &body.Parent.ID
	}
	return body
}

// nextNodes returns the node that would run if the thread went on. The list is empty, and not null, if none would.
func nextNodes(state *threads.State) []node {
	switch {
	case len(state.Open) > 0:
		return []node{toolsNode}
	case len(state.Messages) > 0 && !state.Answered() && !state.Dismissed:
		return []node{modelNode}
	default:
		return []node{}
	}
}
