package serve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
)

func (s *server) addHistoryRoutes(route func(string, handler)) {
	route("POST /threads/{id}/history", s.onThread(s.getHistory))
	route("GET /threads/{id}/state/{checkpoint}", s.onThread(s.getStateAt))
	route("POST /threads/{id}/state/checkpoint", s.onThread(s.getStateAt))
	route("POST /threads/{id}/state", s.onThread(refuseStateChange))
}

// checkpointsOf lists the states that a thread's history shows, on all of its branches, the latest first.
//
// The list ends with the empty thread. A page that edits a message names the checkpoint before it, and without one
// an edit of the first message would look like a new message.
func checkpointsOf(log []threads.Step) []int {
	ends := []int{len(log)}
	for _, step := range log {
		if step.From != nil {
			ends = append(ends, endOfMessages(log, step.Seq))
		}
	}
	shown := map[int]bool{0: true}
	for _, end := range ends {
		for at := end; !shown[at]; at = parentOf(log, at) {
			shown[at] = true
		}
	}
	checkpoints := slices.Sorted(maps.Keys(shown))
	slices.Reverse(checkpoints)
	return checkpoints
}

// endOfMessages goes back from a checkpoint to the first one that has the same messages.
func endOfMessages(log []threads.Step, checkpoint int) int {
	for checkpoint > 0 && log[checkpoint-1].Message == nil {
		checkpoint = log[checkpoint-1].Follows()
	}
	return checkpoint
}

// parentOf returns the checkpoint before the last message of another, or 0 if that has no messages.
// The results of all the calls in one answer count as one message here, since they are one step of the graph.
func parentOf(log []threads.Step, checkpoint int) int {
	at := endOfMessages(log, checkpoint)
	if at == 0 {
		return 0
	}
	for {
		step := log[at-1]
		at = endOfMessages(log, step.Follows())
		amongResults := at > 0 && step.Message.Role == llm.ToolRole && log[at-1].Message.Role == llm.ToolRole
		if !amongResults {
			return at
		}
	}
}

// checkpointAt pads the id, because LangGraph's client compares ids as text to find the latest branch.
func checkpointAt(threadID string, steps int) checkpoint {
	return checkpoint{Thread: threadID, ID: fmt.Sprintf("%08d", steps)}
}

// readCheckpoint returns the id in any of the ways in which clients name a checkpoint, or "" if none is named.
func readCheckpoint(named gjson.Result) (string, error) {
	if inner := named.Get("configurable"); inner.IsObject() {
		named = inner
	}
	if !named.IsObject() {
		return named.String(), nil
	}
	if named.Get("checkpoint_ns").Str != "" {
		return "", invalid("this agent has no subgraphs; leave checkpoint_ns out")
	}
	return named.Get("checkpoint_id").String(), nil
}

// stepsAt returns how many steps the thread had at a checkpoint.
func stepsAt(state *threads.State, id string) (int, error) {
	steps, err := strconv.Atoi(id)
	if err != nil || steps < 0 || steps > len(state.Log) {
		return 0, refuse(http.StatusNotFound, "this thread has no such checkpoint")
	}
	return steps, nil
}

// stateBodyAt describes the thread as it was when it had so many steps.
func stateBodyAt(thread threads.Thread, state *threads.State, steps int) stateBody {
	if steps == state.Checkpoint() {
		return stateBodyOf(thread, state)
	}
	// How the last run ended says nothing of an earlier state, and steps are stored without a time.
	thread.Status = threads.Idle
	earlier := *state.At(steps)
	// Nothing waits in the past.
	earlier.Plan = nil
	body := stateBodyOf(thread, &earlier)
	body.CreatedAt = nil
	return body
}

func (s *server) getStateAt(r request, thread threads.Thread) error {
	id, err := readCheckpoint(r.body["checkpoint"])
	if err != nil {
		return err
	}
	state, err := s.loadState(r.Context(), thread)
	if err != nil {
		return err
	}
	latest := strconv.Itoa(state.Checkpoint())
	steps, err := stepsAt(state, cmp.Or(r.PathValue("checkpoint"), id, latest))
	if err != nil {
		return err
	}
	writeJSON(r.response, http.StatusOK, stateBodyAt(thread, state, steps))
	return nil
}

func (s *server) getHistory(r request, thread threads.Thread) error {
	state, err := s.loadState(r.Context(), thread)
	if err != nil {
		return err
	}
	checkpoints, err := selectCheckpoints(r, state)
	if err != nil {
		return err
	}
	// An error means that the caller has gone, so there is nobody to tell.
	_ = writeHistory(r.response, thread, state, checkpoints)
	return nil
}

// selectCheckpoints returns the page of the history that a request asks for, the latest first.
func selectCheckpoints(r request, state *threads.State) ([]int, error) {
	if err := r.refuseOptions("metadata", "checkpoint"); err != nil {
		return nil, err
	}
	limit := cmp.Or(r.body["limit"].Int(), defaultSearchLimit)
	if limit < 1 || limit > maxSearchLimit {
		return nil, invalid("limit is from 1 to %d", maxSearchLimit)
	}
	before, err := readCheckpoint(r.body["before"])
	if err != nil || len(state.Log) == 0 {
		return nil, err
	}
	checkpoints := checkpointsOf(state.Log)
	if before != "" {
		end, err := stepsAt(state, before)
		if err != nil {
			return nil, err
		}
		// The checkpoint may have been the latest when it was read, and have moved back since.
		moved := endOfMessages(state.Log, end)
		checkpoints = slices.DeleteFunc(checkpoints, func(steps int) bool { return steps >= end || steps == moved })
	}
	return checkpoints[:min(len(checkpoints), int(limit))], nil
}

// writeHistory holds one state in memory at a time, because each of them repeats all the messages before it.
func writeHistory(w http.ResponseWriter, thread threads.Thread, state *threads.State, checkpoints []int) error {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if _, err := io.WriteString(w, "["); err != nil {
		return err
	}
	separator := ""
	for _, steps := range checkpoints {
		if _, err := io.WriteString(w, separator); err != nil {
			return err
		}
		if err := json.NewEncoder(w).Encode(stateBodyAt(thread, state, steps)); err != nil {
			return err
		}
		separator = ","
	}
	_, err := io.WriteString(w, "]\n")
	return err
}

func refuseStateChange(request, threads.Thread) error {
	return invalid("a thread's state cannot be written; to edit a message, start a run from the checkpoint before it")
}
