package workspace

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// Edits changes the config files. Each change applies at once. Its methods may block, except those that only plan
// an Edit.
type Edits struct {
	w *Workspace
	// toggling makes two quick presses of the key switch a server off and then on.
	toggling sync.Mutex
}

// Preview returns the edit as a unified diff, with credentials masked. It returns "" if nothing would change.
func (e *Edits) Preview(edit Edit) (string, error) {
	before, err := textfile.Read(edit.Path)
	if err != nil && !textfile.Missing(err) {
		return "", fmt.Errorf("cannot read %s: %w", edit.Path, err)
	}
	after, entries, err := e.apply(edit, before)
	if err != nil {
		return "", err
	}
	var secrets redact.Redactor
	for _, entry := range entries {
		entry.MaskLiterals(&secrets)
	}
	if edit.subject != nil {
		edit.subject.MaskLiterals(&secrets)
	}
	tidy := strings.NewReplacer("\r\n", "\n", "\t", "    ")
	return secrets.String(udiff.Unified("before", "after", tidy.Replace(before), tidy.Replace(after))), nil
}

// Commit makes the edit. A server that was approved stays approved, and no other becomes so.
func (e *Edits) Commit(edit Edit) error {
	defer e.w.Reload()
	if edit.prepare != nil {
		if err := edit.prepare(); err != nil {
			return err
		}
	}
	if edit.savedAs != "" {
		return e.save(edit)
	}
	if _, removes := edit.change.(removal); removes && edit.subject.Sharing.On {
		return e.removeShared(edit)
	}
	return e.commit(edit)
}

func (e *Edits) commit(edit Edit) error {
	w := e.w
	// While the lock is held, no reload can see the new definition before it has its approval.
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read()
	entries, err := e.write(edit)
	if err != nil {
		return err
	}
	if w.adHoc != nil {
		w.adHoc.follow(edit)
	}
	if edit.subject == nil {
		return nil
	}
	delete(w.runFilters, edit.subject.Name)
	at := slices.IndexFunc(entries, func(entry config.Entry) bool { return entry.Name == edit.subject.Name })
	if at < 0 {
		return nil
	}
	w.policy, err = w.policy.Carry(w.Home, *edit.subject, entries[at])
	return err
}

// write saves the edited file, and returns its entries.
func (e *Edits) write(edit Edit) ([]config.Entry, error) {
	if err := edit.checkWritable(); err != nil {
		return nil, err
	}
	// The lock lies in the state folder, so that it never litters a repository.
	lock := e.w.Home.StatePath("locks", jsontext.ShortDigest(textfile.Resolve(edit.Path)))
	var mode os.FileMode = 0o600
	if edit.scope == config.Project {
		mode = 0o644
	}
	var entries []config.Entry
	err := textfile.Edit(edit.Path, lock, mode, func(before string) (after string, err error) {
		after, entries, err = e.apply(edit, before)
		if err != nil {
			return "", err
		}
		return after, e.listAsOff(edit.switchedOff())
	})
	return entries, err
}

// apply checks the edit against the file's text as it is now, and returns the new text with its entries.
func (e *Edits) apply(edit Edit, text string) (string, []config.Entry, error) {
	if err := edit.checkWritable(); err != nil {
		return "", nil, err
	}
	before, err := e.w.Sources.Parse(edit.Path, edit.scope, text)
	if err != nil {
		return "", nil, err
	}
	if edit.subject != nil && !slices.ContainsFunc(before, edit.isSubject) {
		return "", nil, fmt.Errorf("%q has changed in %s meanwhile, so nothing was saved; look at it and try again",
			edit.subject.Name, edit.Path)
	}
	changed, err := edit.change.apply(config.Text{Path: edit.Path, Content: text})
	if err != nil {
		return "", nil, err
	}
	after, err := e.w.Sources.Parse(edit.Path, edit.scope, changed.Content)
	return changed.Content, after, err
}

func (edit Edit) isSubject(entry config.Entry) bool {
	return entry.Name == edit.subject.Name && entry.Fingerprint == edit.subject.Fingerprint
}

// ApplyFilter uses a filter in place of the file's until patchbay quits. The server keeps its connection.
func (e *Edits) ApplyFilter(server *Server, filter config.Filter) {
	w := e.w
	w.mu.Lock()
	defer w.mu.Unlock()
	if filter.Equal(server.Entry.Filter) {
		delete(w.runFilters, server.Name)
	} else {
		w.runFilters[server.Name] = filter
	}
	w.updateHub()
}

// Toggle switches a server off if it is on, and on if it is off.
func (e *Edits) Toggle(name string) (on bool, err error) {
	e.toggling.Lock()
	defer e.toggling.Unlock()
	snapshot := e.w.Snapshot()
	server, err := snapshot.Find(name)
	if err != nil {
		return false, err
	}
	isOff := server.Entry.Disabled || snapshot.Policy.Settings.SwitchedOff(name)
	return isOff, e.Switch(name, isOff)
}

// Switch turns a server on or off by name, whichever file defines it.
func (e *Edits) Switch(name string, on bool) error {
	snapshot := e.w.Snapshot()
	server, err := snapshot.Find(name)
	if err != nil {
		return err
	}
	if server.Entry.Scope == config.AdHoc {
		return notInAFileError(name)
	}
	if on && slices.Contains(snapshot.Policy.Settings.Managed.Disabled, name) {
		return fmt.Errorf("your administrator has switched %q off", name)
	}
	defer e.w.Reload()
	err = e.w.Home.EditSettings(func(editor *settings.Editor) { editor.SetListed(settings.KeyDisabled, name, !on) })
	if err != nil {
		return err
	}
	if !on {
		return e.w.stopSwitchedOff(name)
	}
	if server.Entry.Disabled {
		return e.Commit(e.editOf(server.Entry, switchingOn{name: name}))
	}
	return nil
}

// SetOption saves one value in config.toml.
func (e *Edits) SetOption(section, key, value string) error {
	defer e.w.Reload()
	return e.w.Home.EditSettings(func(editor *settings.Editor) { editor.Set(section, key, value) })
}
