package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"patchbay/mcp/config"
	"patchbay/mcp/tool"
)

// adHocRun is the state of a run whose server was given on the command line. It loads none of the configured servers,
// but for those that are added while it lasts.
type adHocRun struct {
	// unsaved holds the server of the command line, until that has been saved as an entry.
	unsaved []config.File
	added   []addedServers
}

// addedServers names the servers that this run has added to one file.
type addedServers struct {
	path  string
	scope config.Scope
	names []string
}

// readFiles reads the config files that this run uses. The caller holds the lock.
func (w *Workspace) readFiles() []config.File {
	if w.adHoc == nil {
		return w.Sources.Read()
	}
	var files []config.File
	for _, added := range w.adHoc.added {
		files = append(files, w.Sources.ReadNamed(added.path, added.scope, added.names))
	}
	return files
}

// withAdHoc returns the files with the server of the command line above them. The caller holds the lock.
func (w *Workspace) withAdHoc(files []config.File) []config.File {
	if w.adHoc == nil {
		return files
	}
	return slices.Concat(files, w.adHoc.unsaved)
}

// follow takes note of an edit that has been made, so that the run loads the servers that it added.
func (r *adHocRun) follow(edit Edit) {
	added, isAddition := edit.change.(addition)
	if !isAddition {
		return
	}
	if edit.savedAs != "" {
		r.unsaved = nil
	}
	at := slices.IndexFunc(r.added, func(file addedServers) bool { return file.path == edit.Path })
	if at < 0 {
		// Files are kept lowest first, and a project's is above the person's own.
		at = 0
		if edit.scope == config.Project {
			at = len(r.added)
		}
		r.added = slices.Insert(r.added, at, addedServers{path: edit.Path, scope: edit.scope})
	}
	for _, draft := range added.drafts {
		r.added[at].names = append(r.added[at].names, draft.Name)
	}
}

// Saving plans to add the server of the command line to the file of a scope. The new entry then runs in its place.
func (e *Edits) Saving(entry config.Entry, name string, scope config.Scope) Edit {
	edit := e.Adding(scope, entry.AsDraft(name, scope))
	edit.savedAs = name
	return edit
}

// save commits an edit that Saving has planned, and hands the server's login on to the new entry.
func (e *Edits) save(edit Edit) error {
	const moveTimeout = 10 * time.Second
	var before config.Launch
	for _, server := range e.w.Snapshot().Servers {
		if server.Entry.Scope == config.AdHoc {
			before, _ = e.w.Launch(server.Name) // A server that cannot be launched has no login in use.
		}
	}
	if err := e.commit(edit); err != nil || before.URL == "" {
		return err
	}
	after := before
	after.Name = edit.savedAs
	after.OAuth.Isolated = false
	ctx, cancel := context.WithTimeout(context.Background(), moveTimeout)
	defer cancel()
	// The entry is saved either way. If it has no login, its tab says so and offers one.
	_ = e.w.tokens.MoveLogin(ctx, before, after)
	return nil
}

func notInAFileError(name string) error {
	return fmt.Errorf("%q comes from the command line, and is in no file. Save it first, with S in the panel", name)
}

// FindTool returns a tool that may be called, or says why there is none of that name.
func (s *Server) FindTool(name string) (tool.Definition, error) {
	definition, err := s.Catalog.Find(s.Name, name)
	if err == nil || s.Entry.Scope != config.AdHoc || slices.Contains(s.Catalog.Hidden(), name) {
		return definition, err
	}
	return definition, fmt.Errorf("server %q has no tool %q; `%s` lists them", s.Name, name, s.Entry.Advice("tools"))
}
