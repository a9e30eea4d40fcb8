package serve

import (
	"encoding/json"
	"errors"
	"net/http"

	"patchbay/internal/agent/threads"
)

// strategy is what a new run does about one that is under way on its thread.
type strategy string

const (
	rejectStrategy    strategy = "reject"
	interruptStrategy strategy = "interrupt"
	enqueueStrategy   strategy = "enqueue"
	// rollbackStrategy is accepted on a thread that is free, where it makes no difference.
	rollbackStrategy strategy = "rollback"
)

// maxAssistantBytes bounds the assistant's id, which is stored only to be given back.
const maxAssistantBytes = 256

// runOptions is how a run was asked for. It is a stored format.
type runOptions struct {
	Assistant string          `json:"assistant,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"`
	Strategy  strategy        `json:"strategy,omitempty"`
	// Resumable means that the run's events are stored.
	Resumable bool `json:"resumable,omitempty"`
}

// delivery is the way in which a caller gets the outcome of a run that they start.
type delivery int

const (
	asResult delivery = iota
	asStream
	inBackground
)

// addRunRoutes lists the routes that start runs, and those for a run that has been started.
func (s *server) addRunRoutes(route func(string, handler)) {
	for _, prefix := range []string{"/threads/{id}", ""} {
		route("POST "+prefix+"/runs", s.createRun)
		route("POST "+prefix+"/runs/wait", s.waitForRun)
		route("POST "+prefix+"/runs/stream", s.streamRun)
		route("GET "+prefix+"/runs/{run}", s.onRun(s.getRun))
		route("DELETE "+prefix+"/runs/{run}", s.onRun(s.deleteRun))
		route("GET "+prefix+"/runs/{run}/join", s.onRun(s.joinRun))
		route("GET "+prefix+"/runs/{run}/stream", s.onRun(s.joinStream))
		route("POST "+prefix+"/runs/{run}/cancel", s.onRun(s.cancelRun))
	}
	route("GET /threads/{id}/runs", s.onThread(s.listRuns))
}

func (s *server) createRun(r request) error {
	live, err := s.startRun(r, inBackground)
	if err != nil {
		return err
	}
	locateRun(r, live.record, "")
	writeJSON(r.response, http.StatusOK, runBodyOf(live.record))
	return nil
}

func (s *server) waitForRun(r request) error {
	live, err := s.startRun(r, asResult)
	if err != nil {
		return err
	}
	s.sendResult(r, live)
	return nil
}

func (s *server) streamRun(r request) error {
	live, err := s.startRun(r, asStream)
	if err != nil {
		return err
	}
	follower := streamFollower{server: s, run: live.record, live: live}
	follower.respond(r)
	return nil
}

// startRun checks a request for a run, and begins the run.
func (s *server) startRun(r request, how delivery) (*liveRun, error) {
	// A caller learns that a thread is not theirs before they learn what is wrong with their request.
	order, err := s.chooseThread(r)
	if err != nil {
		return nil, err
	}
	if how != asResult {
		order.modes, err = readStreamModes(r.body["stream_mode"])
		if err != nil {
			return nil, err
		}
	}
	order.asked, err = readRunRequest(r)
	if err != nil {
		return nil, err
	}
	order.options, err = readRunOptions(r, how)
	if err != nil {
		return nil, err
	}
	return s.beginRun(r, order)
}

// chooseThread returns an order that says only which thread the run is for.
func (s *server) chooseThread(r request) (*runOrder, error) {
	id := r.PathValue("id")
	if id == "" {
		switch r.body["on_completion"].String() {
		case "", "delete":
			return &runOrder{mustCreate: true, temporary: true}, nil
		case "keep":
			return &runOrder{mustCreate: true}, nil
		default:
			return nil, invalid(`on_completion is "delete" or "keep"`)
		}
	}
	thread, err := s.findThread(r, id)
	if errors.Is(err, threads.ErrNotFound) && r.body["if_not_exists"].Str == "create" {
		return &runOrder{thread: threads.Thread{ID: id}, mustCreate: true}, nil
	}
	return &runOrder{thread: thread}, err
}

func readRunOptions(r request, how delivery) (runOptions, error) {
	metadata, err := readMetadata(r.body["metadata"], r.caller)
	if err != nil {
		return runOptions{}, err
	}
	options := runOptions{
		Assistant: r.body["assistant_id"].Str,
		Metadata:  json.RawMessage(metadata),
		Strategy:  strategy(r.body["multitask_strategy"].String()),
		Resumable: how == inBackground || r.body["stream_resumable"].Bool(),
	}
	if len(options.Assistant) > maxAssistantBytes {
		return runOptions{}, invalid("assistant_id is longer than the limit of %d bytes", maxAssistantBytes)
	}
	switch options.Strategy {
	case "", rejectStrategy, interruptStrategy, enqueueStrategy, rollbackStrategy:
		return options, nil
	default:
		return runOptions{}, invalid(`multitask_strategy is "reject", "interrupt" or "enqueue"`)
	}
}

// locateRun sets the headers from which a client learns a run's id, and where to reconnect if suffix is not "".
func locateRun(r request, run threads.RunRecord, suffix string) {
	path := "/threads/" + run.Thread + "/runs/" + run.ID
	r.response.Header().Set("Content-Location", path)
	if suffix != "" {
		r.response.Header().Set("Location", path+suffix)
	}
}
