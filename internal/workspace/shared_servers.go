package workspace

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/shared"
)

// maxShareChoices bounds the record. The oldest choices make room.
const maxShareChoices = 1000

// shareChoice is the person's word that one server is shared. It names the server's file too, so that another
// project's server of the same name does not inherit it.
type shareChoice struct {
	Name  string      `json:"name"`
	File  string      `json:"file"`
	Shell envvars.Map `json:"shell"`
}

func (c shareChoice) isFor(entry config.Entry) bool {
	return c.Name == entry.Name && c.File == choiceFile(entry)
}

func choiceFile(entry config.Entry) string {
	if entry.Scope == config.Plugin {
		// A plugin's file moves with each update, and the names of its servers say whose they are.
		return string(config.Plugin)
	}
	return textfile.Resolve(entry.Path)
}

func (w *Workspace) shareChoices() settings.Record[[]shareChoice] {
	return settings.Record[[]shareChoice]{Path: w.Home.StatePath("shared.json")}
}

// markShared gives the entries the person's choices. The caller holds the lock.
func (w *Workspace) markShared(files []config.File) error {
	if w.sharesNothing {
		return nil
	}
	choices, err := w.shareChoices().Load()
	if err != nil {
		return fmt.Errorf("%w. Until then no server is shared", err)
	}
	for _, choice := range choices {
		for _, file := range files {
			at := slices.IndexFunc(file.Entries, choice.isFor)
			if at >= 0 && file.Entries[at].CheckShareable() == nil {
				file.Entries[at].Sharing = choice.sharing(file.Path == w.Home.MCPFile())
			}
		}
	}
	return nil
}

func (c shareChoice) sharing(acrossProjects bool) config.Sharing {
	return config.Sharing{On: true, File: c.File, Shell: c.sortedShell(), AcrossProjects: acrossProjects}
}

func (c shareChoice) sortedShell() []config.Pair {
	var pairs []config.Pair
	for _, name := range slices.Sorted(maps.Keys(c.Shell)) {
		pairs = append(pairs, config.Pair{Name: name, Value: c.Shell[name]})
	}
	return pairs
}

// ShareNothing gives this run a process of its own for each server. It comes before Start.
func (w *Workspace) ShareNothing() {
	w.mu.Lock()
	w.sharesNothing = true
	w.mu.Unlock()
	w.Reload()
}

// Share makes one process serve every client of a server, or ends that.
func (e *Edits) Share(name string, on bool) error {
	server, err := e.w.Snapshot().Find(name)
	if err != nil {
		return err
	}
	defer e.w.Reload()
	if on {
		return e.beginSharing(server.Entry)
	}
	return e.endSharing(server.Entry)
}

func (e *Edits) beginSharing(entry config.Entry) error {
	if err := entry.CheckShareable(); err != nil {
		return err
	}
	if !shared.Supported {
		return errors.New("servers can be shared only on Linux and macOS")
	}
	choice := shareChoice{Name: entry.Name, File: choiceFile(entry), Shell: e.shellToSave(entry)}
	err := e.w.shareChoices().Update(func(choices *[]shareChoice) {
		kept := append(withoutChoiceFor(*choices, entry), choice)
		*choices = kept[max(0, len(kept)-maxShareChoices):]
	})
	if err != nil || slices.Equal(choice.sortedShell(), entry.Sharing.Shell) {
		return err
	}
	// No client will use the process that has the earlier variables.
	return e.w.stopShared(entry)
}

func (e *Edits) endSharing(entry config.Entry) error {
	if err := e.forgetSharing(entry); err != nil {
		return err
	}
	return e.w.stopShared(entry)
}

// removeShared forgets the choice too, so that a server which is added under the same name later starts unshared.
func (e *Edits) removeShared(edit Edit) error {
	if err := e.commit(edit); err != nil {
		return err
	}
	return errors.Join(e.forgetSharing(*edit.subject), e.w.stopShared(*edit.subject))
}

// ToggleSharing shares a server that is not shared, and ends the sharing of one that is.
func (e *Edits) ToggleSharing(name string) (on bool, err error) {
	e.toggling.Lock()
	defer e.toggling.Unlock()
	server, err := e.w.Snapshot().Find(name)
	if err != nil {
		return false, err
	}
	on = !server.Entry.Sharing.On
	return on, e.Share(name, on)
}

func (e *Edits) forgetSharing(entry config.Entry) error {
	return e.w.shareChoices().Update(func(choices *[]shareChoice) { *choices = withoutChoiceFor(*choices, entry) })
}

func withoutChoiceFor(choices []shareChoice, entry config.Entry) []shareChoice {
	return slices.DeleteFunc(choices, func(choice shareChoice) bool { return choice.isFor(entry) })
}

// shellToSave leaves this project's folders out of the PATH of a server that other projects use too. Otherwise the
// programs of one repository would run for all.
func (e *Edits) shellToSave(entry config.Entry) envvars.Map {
	shell := proc.SavedForSharing(e.w.Home.Shell)
	project := e.w.Sources.Project
	_, err := os.Stat(filepath.Join(project, ".git"))
	isRepository := err == nil && !textfile.Within(project, textfile.Resolve(e.w.Home.UserDir))
	if entry.Scope == config.Project || !isRepository {
		return shell
	}
	folders := slices.DeleteFunc(filepath.SplitList(shell.Get("PATH")), func(folder string) bool {
		return textfile.Within(project, textfile.Resolve(folder))
	})
	shell.Set("PATH", strings.Join(folders, string(filepath.ListSeparator)))
	return shell
}
