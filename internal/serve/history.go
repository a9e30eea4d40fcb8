package serve

import (
	"cmp"
	"encoding/json"
	"io"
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

// checkpointsOf lists the states that a thread's history shows, the oldest first. Each is known by its number of steps.
//
// The list starts with the empty thread. A page that edits a message names the checkpoint before it, and without one
// an edit of the first message would look like a new message.
func checkpointsOf(state *threads.State) []int {
	var checkpoints []int
	var lastRole llm.Role
	end := 0
	for i, step := range state.Steps {
		if step.Message == nil {
			continue
		}
		// The results of all the calls in one answer count as one step of the graph.
		if step.Message.Role != llm.ToolRole || lastRole != llm.ToolRole {
			checkpoints = append(checkpoints, end)
		}
		lastRole = step.Message.Role
		end = i + 1
	}
	return append(checkpoints, len(state.Steps))
}

// parentOf returns the checkpoint before a state, or nil if the state has no messages.
func parentOf(threadID string, state *threads.State) *checkpoint {
	checkpoints := checkpointsOf(state)
	if len(checkpoints) < 2 {
		return nil
	}
	return new(checkpointAt(threadID, checkpoints[len(checkpoints)-2]))
}

func checkpointAt(threadID string, steps int) checkpoint {
	return checkpoint{Thread: threadID, ID: strconv.Itoa(steps)}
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
	if err != nil || steps < 0 || steps > len(state.Steps) {
		return 0, refuse(http.StatusNotFound, "this thread has no such checkpoint")
	}
	return steps, nil
}

// stateBodyAt describes the thread as it was when it had so many steps.
func stateBodyAt(thread threads.Thread, state *threads.State, steps int) stateBody {
	if steps == len(state.Steps) {
		return stateBodyOf(thread, state)
	}
	// How the last run ended says nothing of an earlier state, and steps are stored without a time.
	thread.Status = threads.Idle
	body := stateBodyOf(thread, state.Earlier(steps))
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
	latest := strconv.Itoa(len(state.Steps))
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
	if err != nil || len(state.Steps) == 0 {
		return nil, err
	}
	checkpoints := checkpointsOf(state)
	if before != "" {
		end, err := stepsAt(state, before)
		if err != nil {
			return nil, err
		}
		// The checkpoint may have been the latest when it was read, and have moved since. Its parent never moves.
		earlier := checkpointsOf(state.Earlier(end))
		checkpoints = earlier[:len(earlier)-1]
	}
	slices.Reverse(checkpoints)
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
	return invalid("a thread's messages cannot be changed; start a run with a new message, or make a new thread")
}
