package serve

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/threads"
	"patchbay/internal/text/jsontext"
)

const (
	defaultSearchLimit = 10
	maxSearchLimit     = 1000
)

func (s *server) searchThreads(r request) error {
	query, err := readQuery(r)
	if err != nil {
		return err
	}
	query.Scope = s.scopeOf(r.caller)
	found, err := s.Store.Search(r.Context(), query)
	if err != nil {
		return err
	}
	withState := selectsState(jsontext.Strings(r.body["select"]))
	bodies := make([]threadBody, len(found))
	for i, thread := range found {
		state := &threads.State{}
		if withState {
			state, err = s.loadState(r.Context(), thread)
			if err != nil {
				return err
			}
		}
		bodies[i] = threadBodyOf(thread, state)
		// The images of a thousand threads would not fit in memory, and a list shows none.
		for j := range bodies[i].Values.Messages {
			bodies[i].Values.Messages[j].Content.Images = nil
		}
	}
	writeJSON(r.response, http.StatusOK, bodies)
	return nil
}

// selectsState reports whether the selected fields need each thread's steps to be loaded. Nil selects every field.
func selectsState(fields []string) bool {
	return fields == nil || slices.Contains(fields, "values") || slices.Contains(fields, "interrupts")
}

// readQuery reads all of a search but its scope, which is not for the caller to choose.
func readQuery(r request) (threads.Query, error) {
	if err := r.refuseOptions("values", "extract"); err != nil {
		return threads.Query{}, err
	}
	order, err := readOrder(r.body["sort_by"].String())
	if err != nil {
		return threads.Query{}, err
	}
	asked, err := newPage(r.body["offset"].Int(), cmp.Or(r.body["limit"].Int(), defaultSearchLimit))
	if err != nil {
		return threads.Query{}, err
	}
	status := threads.Status(r.body["status"].String())
	statuses := []threads.Status{"", threads.Idle, threads.Busy, threads.Interrupted, threads.Failed}
	if !slices.Contains(statuses, status) {
		return threads.Query{}, invalid("status is one of idle, busy, interrupted and error")
	}
	filter := threadFilter{
		ids:      jsontext.Strings(r.body["ids"]),
		status:   status,
		metadata: jsontext.Fields(r.body["metadata"]),
	}
	return threads.Query{
		Keep:      filter.matches,
		Order:     order,
		Ascending: r.body["sort_order"].Str == "asc",
		Offset:    asked.offset,
		Limit:     asked.limit,
	}, nil
}

func readOrder(sortBy string) (threads.Order, error) {
	switch sortBy {
	case "", "updated_at", "state_updated_at":
		return threads.ByUpdated, nil
	case "created_at":
		return threads.ByCreated, nil
	case "thread_id":
		return threads.ByID, nil
	case "status":
		return threads.ByStatus, nil
	default:
		return 0, invalid("sort_by is one of updated_at, created_at, thread_id and status")
	}
}

// threadFilter is what a thread must have to be found. Its zero value matches every thread.
type threadFilter struct {
	ids      []string
	status   threads.Status
	metadata map[string]gjson.Result
}

func (f threadFilter) matches(thread threads.Thread) bool {
	if f.ids != nil && !slices.Contains(f.ids, thread.ID) {
		return false
	}
	if f.status != "" && f.status != thread.Status {
		return false
	}
	return hasMetadata(thread.Metadata, f.metadata)
}

// hasMetadata reports whether a JSON object has each of the wanted members. Chat pages list their threads by the
// agent's name or id. It answers to any, so an object that names no agent matches them all.
func hasMetadata(metadata string, wanted map[string]gjson.Result) bool {
	for key, value := range wanted {
		stored := gjson.Get(metadata, gjson.Escape(key))
		namesAgent := key == "graph_id" || key == "assistant_id"
		if namesAgent && !isGiven(stored) {
			continue
		}
		if jsontext.Canonical(stored.Raw) != jsontext.Canonical(value.Raw) {
			return false
		}
	}
	return true
}
