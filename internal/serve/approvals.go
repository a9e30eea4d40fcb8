package serve

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/google/uuid"

	"patchbay/internal/agent"
	"patchbay/internal/agent/threads"
)

const defaultApprovalsLimit = 100

// approvalBody is all that an operator sees of a thread.
type approvalBody struct {
	Thread    string    `json:"thread_id"`
	Interrupt string    `json:"interrupt_id"`
	Owner     string    `json:"owner"`
	Since     time.Time `json:"waiting_since"`
	approvalRequest
}

// decidedBody names the run that carries out an operator's decisions. Only the thread's owner can read that run.
type decidedBody struct {
	Thread string `json:"thread_id"`
	Run    string `json:"run_id"`
}

// forOperators keeps a handler from all other callers.
func forOperators(handle handler) handler {
	return func(r request) error {
		if !r.caller.IsOperator {
			return refuse(http.StatusForbidden, "only an operator may list and decide approvals")
		}
		return handle(r)
	}
}

// mayDecide is false for an operator's own thread. A thread with no owner has nobody for a run to act as.
func mayDecide(operator Caller, thread threads.Thread) bool {
	return thread.Owner != "" && thread.Owner != operator.Subject
}

// listApprovals returns what waits for this operator, the longest wait first.
func (s *server) listApprovals(r request) error {
	asked, err := r.queryPage(defaultApprovalsLimit)
	if err != nil {
		return err
	}
	candidates, err := s.Store.MayWaitForOperator(r.Context(), s.Agent.ID)
	if err != nil {
		return err
	}
	bodies := []approvalBody{}
	for _, thread := range candidates {
		if len(bodies)-asked.offset == asked.limit {
			break
		}
		state, err := s.loadState(r.Context(), thread)
		if err != nil {
			return err
		}
		if plan := state.Waiting(); plan.WaitsForOperator() && mayDecide(r.caller, thread) {
			bodies = append(bodies, approvalBodyOf(thread, plan))
		}
	}
	writeJSON(r.response, http.StatusOK, bodies[min(asked.offset, len(bodies)):])
	return nil
}

func approvalBodyOf(thread threads.Thread, plan *threads.Plan) approvalBody {
	return approvalBody{
		Thread:          thread.ID,
		Interrupt:       plan.ID,
		Owner:           thread.Owner,
		Since:           thread.Updated.UTC(),
		approvalRequest: approvalRequestOf(plan),
	}
}

// forOwner returns an approval as the thread's owner sees it. If it is an operator's, they have no decision to make.
func forOwner(plan *threads.Plan) approvalRequest {
	approval := approvalRequestOf(plan)
	if plan.WaitsForOperator() {
		approval.WaitingFor = "operator"
		for i := range approval.ReviewConfigs {
			approval.ReviewConfigs[i].AllowedDecisions = []threads.DecisionType{}
		}
	}
	return approval
}

// decideApproval resumes a thread in its owner's name, and answers as soon as the decisions are stored.
func (s *server) decideApproval(r request) error {
	thread, err := s.findThreadToDecide(r)
	if err != nil {
		return err
	}
	resume, err := readOperatorResume(r)
	if err != nil {
		return err
	}
	stored := make(chan struct{})
	resume.OnStored = func(runID string) {
		logDecisions(thread, runID, resume)
		close(stored)
	}
	// The owner's page may join the run, and nobody knows which modes it will want.
	modes := streamModes{values: true, updates: true, messages: true, tools: true, custom: true}
	r.caller = Caller{Subject: thread.Owner}
	live, err := s.beginRun(r, &runOrder{
		thread:  thread,
		asked:   agent.Request{Mode: agent.Manual, Context: verifiedValues(r.caller), Resume: resume},
		modes:   modes,
		options: runOptions{Resumable: true},
	})
	if err != nil {
		return err
	}
	if !awaitStored(stored, live) {
		const format = "run %s ended before the decisions were stored, so the calls still wait; send them again"
		return refuse(http.StatusServiceUnavailable, format, live.record.ID)
	}
	writeJSON(r.response, http.StatusOK, decidedBody{Thread: thread.ID, Run: live.record.ID})
	return nil
}

// awaitStored reports whether stored is closed by the time that the run ends.
func awaitStored(stored <-chan struct{}, live *liveRun) bool {
	select {
	case <-stored:
	case <-live.done:
	}
	select {
	case <-stored:
		return true
	default:
		return false
	}
}

// findThreadToDecide is the one way to another user's thread. Nothing of that thread may reach the response.
func (s *server) findThreadToDecide(r request) (threads.Thread, error) {
	id, err := uuid.Parse(r.PathValue("id"))
	if err != nil {
		return threads.Thread{}, threads.ErrNotFound
	}
	thread, err := s.Store.Get(r.Context(), id.String())
	switch {
	case err != nil:
		return threads.Thread{}, err
	case !thread.Served || thread.Agent != s.Agent.ID:
		return threads.Thread{}, threads.ErrNotFound
	case !mayDecide(r.caller, thread):
		return threads.Thread{}, agent.ErrNeedsOperator
	default:
		return thread, nil
	}
}

// readOperatorResume always names the interrupt, so that the decisions cannot reach a call that has replaced it.
func readOperatorResume(r request) (*agent.Resume, error) {
	decisions := r.body["decisions"]
	if !decisions.IsArray() || len(r.body) != 1 {
		return nil, invalid(`send {"decisions": [...]} and nothing else, with one decision for each action request`)
	}
	resume := &agent.Resume{Plan: r.PathValue("interrupt"), Operator: r.caller.Subject}
	for _, decision := range decisions.Array() {
		resume.Decisions = append(resume.Decisions, readDecision(decision))
	}
	return resume, nil
}

func logDecisions(thread threads.Thread, runID string, resume *agent.Resume) {
	types := make([]string, len(resume.Decisions))
	for i, decision := range resume.Decisions {
		types[i] = string(decision.Type)
	}
	slog.Info("an operator decided", "operator", resume.Operator, "owner", thread.Owner,
		"thread_id", thread.ID, "run_id", runID, "interrupt_id", resume.Plan, "decisions", types)
}
