package serve

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"patchbay/internal/agent/threads"
	"patchbay/internal/text/jsontext"
)

const maxMetadataBytes = 64 << 10

// scopeOf returns the set of threads that a caller may use.
func (s *server) scopeOf(caller Caller) threads.Scope {
	return threads.Scope{Agent: s.Agent.ID, Served: true, Owner: caller.Subject}
}

// findThread is the only way to get a thread by its id, so that no route can forget to check whose it is.
func (s *server) findThread(r request, id string) (threads.Thread, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return threads.Thread{}, threads.ErrNotFound
	}
	thread, err := s.Store.Get(r.Context(), parsed.String())
	if err != nil {
		return threads.Thread{}, err
	}
	// The store may also hold other agents' threads, and the operator's own chats.
	if !thread.Served || thread.Agent != s.Agent.ID {
		return threads.Thread{}, threads.ErrNotFound
	}
	if thread.Owner != r.caller.Subject {
		return threads.Thread{}, refuse(http.StatusForbidden, "this thread is not yours")
	}
	return thread, nil
}

// onThread returns a handler that first finds the thread which the path names.
func (s *server) onThread(handle func(request, threads.Thread) error) handler {
	return func(r request) error {
		thread, err := s.findThread(r, r.PathValue("id"))
		if err != nil {
			return err
		}
		return handle(r, thread)
	}
}

// newThread is what a caller asks of a thread that is to be made.
type newThread struct {
	// id is "" to have one made up.
	id       string
	metadata gjson.Result
	// reuse means that a thread of the caller's own which has the id already will do.
	reuse bool
}

func (s *server) createThread(r request) error {
	if err := r.refuseOptions("supersteps", "ttl"); err != nil {
		return err
	}
	thread, err := s.addThread(r, newThread{
		id:       r.body["thread_id"].String(),
		metadata: r.body["metadata"],
		reuse:    r.body["if_exists"].Str == "do_nothing",
	})
	if err != nil {
		return err
	}
	return s.getThread(r, thread)
}

// addThread stores a thread that belongs to the caller.
func (s *server) addThread(r request, wanted newThread) (threads.Thread, error) {
	id, err := readThreadID(wanted.id)
	if err != nil {
		return threads.Thread{}, err
	}
	metadata, err := readMetadata(wanted.metadata, r.caller)
	if err != nil {
		return threads.Thread{}, err
	}
	thread, err := s.Store.Create(r.Context(), threads.Thread{ID: id, Scope: s.scopeOf(r.caller), Metadata: metadata})
	if !errors.Is(err, threads.ErrExists) {
		return thread, err
	}

	existing, err := s.findThread(r, id)
	switch {
	case errors.Is(err, threads.ErrNotFound):
		// The id belongs to a thread that this server does not serve.
		return threads.Thread{}, threads.ErrExists
	case err != nil:
		return threads.Thread{}, err
	case !wanted.reuse:
		return threads.Thread{}, threads.ErrExists
	default:
		return existing, nil
	}
}

// readThreadID returns the usual spelling of a UUID, or a new UUID for "".
func readThreadID(id string) (string, error) {
	if id == "" {
		return uuid.NewString(), nil
	}
	parsed, err := uuid.Parse(id)
	if err != nil {
		return "", invalid("thread_id must be a UUID")
	}
	return parsed.String(), nil
}

// readMetadata returns the JSON object to store. A caller who has an identity cannot claim an owner in it.
func readMetadata(metadata gjson.Result, caller Caller) (string, error) {
	wrongType := isGiven(metadata) && !metadata.IsObject()
	if wrongType || len(metadata.Raw) > maxMetadataBytes {
		return "", invalid("metadata must be an object of at most %d KiB", maxMetadataBytes>>10)
	}
	var kept jsontext.Object
	for key, value := range jsontext.Members(metadata) {
		if key == "owner" && caller.Subject != "" {
			continue
		}
		kept.Set(key, value.Raw)
	}
	return kept.String(), nil
}

// updateThread adds to a thread's metadata. A key that it has already gets the new value.
func (s *server) updateThread(r request, thread threads.Thread) error {
	if err := r.refuseOptions("ttl"); err != nil {
		return err
	}
	added, err := readMetadata(r.body["metadata"], r.caller)
	if err != nil {
		return err
	}
	merge := func(stored string) (string, error) { return mergeMetadata(stored, added) }
	thread, err = s.Store.ChangeMetadata(r.Context(), thread.ID, merge)
	if err != nil {
		return err
	}
	if r.Header.Get("Prefer") == "return=minimal" {
		r.response.WriteHeader(http.StatusNoContent)
		return nil
	}
	return s.getThread(r, thread)
}

func mergeMetadata(stored, added string) (string, error) {
	members := jsontext.Fields(gjson.Parse(stored))
	if members == nil {
		return added, nil
	}
	maps.Copy(members, jsontext.Fields(gjson.Parse(added)))
	var merged jsontext.Object
	for _, key := range slices.Sorted(maps.Keys(members)) {
		merged.Set(key, members[key].Raw)
	}
	text := merged.String()
	if len(text) > maxMetadataBytes {
		return "", invalid("the thread's metadata would be larger than the limit of %d KiB", maxMetadataBytes>>10)
	}
	return text, nil
}

// loadState spares the store a query for a thread that is empty.
func (s *server) loadState(ctx context.Context, thread threads.Thread) (*threads.State, error) {
	if thread.Steps == 0 {
		return &threads.State{}, nil
	}
	return s.loadSteps(ctx, thread.ID)
}

// loadSteps masks the secrets that were not yet known when the thread was stored.
func (s *server) loadSteps(ctx context.Context, threadID string) (*threads.State, error) {
	state, err := s.Store.Load(ctx, threadID)
	if err != nil {
		return nil, err
	}
	return state.Masked(s.Mask), nil
}

func (s *server) getThread(r request, thread threads.Thread) error {
	state, err := s.loadState(r.Context(), thread)
	if err != nil {
		return err
	}
	writeJSON(r.response, http.StatusOK, threadBodyOf(thread, state))
	return nil
}

func (s *server) getState(r request, thread threads.Thread) error {
	state, err := s.loadState(r.Context(), thread)
	if err != nil {
		return err
	}
	writeJSON(r.response, http.StatusOK, stateBodyOf(thread, state))
	return nil
}

func (s *server) deleteThread(r request, thread threads.Thread) error {
	deleteErr := s.Store.Delete(r.Context(), thread.ID)
	// After ErrNotErased the thread is gone all the same, so the rest must still be done.
	if deleteErr != nil && !errors.Is(deleteErr, threads.ErrNotErased) {
		return deleteErr
	}
	s.eraser.request()
	cleanUpErr := s.OnDelete(thread.ID)
	if err := errors.Join(deleteErr, cleanUpErr); err != nil {
		return err
	}
	r.response.WriteHeader(http.StatusNoContent)
	return nil
}
