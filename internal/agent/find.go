package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"patchbay/internal/agent/threads"
)

// Find returns one of the person's own threads of this agent: by the start of its id, or with "" the latest.
func (a *Agent) Find(ctx context.Context, prefix string) (threads.Thread, error) {
	store, err := a.Store()
	if err != nil {
		return threads.Thread{}, err
	}
	if prefix == "" {
		all, err := a.Threads(ctx)
		if err != nil || len(all) == 0 {
			return threads.Thread{}, cmp.Or(err, errors.New("there is no thread to resume in this project; `patchbay threads list` shows all"))
		}
		return all[0], nil
	}
	thread, err := store.Find(ctx, prefix)
	switch {
	case err != nil:
	case thread.Served:
		err = fmt.Errorf("thread %s was made over HTTP, and goes on only there", thread.ID)
	case thread.Agent != a.ID && thread.Agent == "":
		err = fmt.Errorf("thread %s belongs to no agent folder; resume it without --agent", thread.ID)
	case thread.Agent != a.ID:
		err = fmt.Errorf("thread %s belongs to the agent %s; resume it with that --agent", thread.ID, thread.Agent)
	case !a.worksOn(thread):
		// A project that has been moved or deleted has no claim left.
		if _, gone := os.Stat(thread.Project); gone == nil {
			err = fmt.Errorf("thread %s works on the project %s; resume it there", thread.ID, thread.Project)
		}
	}
	return thread, err
}

func (a *Agent) worksOn(thread threads.Thread) bool {
	return thread.Project == a.Project || thread.Project == "" || a.Project == ""
}

const maxListed = 1000

// Threads lists the person's own threads of this agent in this project, the latest first.
func (a *Agent) Threads(ctx context.Context) ([]threads.Thread, error) {
	store, err := a.Store()
	if err != nil {
		return nil, err
	}
	return store.Search(ctx, threads.Query{Scope: threads.Scope{Agent: a.ID}, Limit: maxListed, Keep: func(t threads.Thread) bool { return t.Steps > 0 && a.worksOn(t) }})
}
