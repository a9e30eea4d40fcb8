package workspace

import (
	"errors"
	"fmt"

	"patchbay/mcp/config"
	"patchbay/trust"
)

// Edit is a change to one config file that has not been made yet.
type Edit struct {
	Path string
	// Label is the path, as briefly as is clear.
	Label string

	scope  config.Scope
	change change
	// subject is the entry that the change was planned on, if it changes one.
	subject *config.Entry
	// savedAs, if not "", names the entry that the edit adds in place of the server of the command line.
	savedAs string
	// prepare, if not nil, must succeed before the file is written. It may block.
	prepare func() error
}

// change is one kind of edit. It is applied to the file as it is at that moment, which may not be as it was planned.
type change interface {
	apply(config.Text) (config.Text, error)
}

// Removing plans to remove an entry from its file.
func (e *Edits) Removing(entry config.Entry) Edit {
	return e.editOf(entry, removal{name: entry.Name})
}

// Filtering plans to save a filter in the file that defines a server.
func (e *Edits) Filtering(server *Server, filter config.Filter) Edit {
	return e.editOf(server.Entry, filtering{server: server, filter: filter})
}

func (e *Edits) editOf(entry config.Entry, change change) Edit {
	label := e.w.Sources.Shorten(entry.Path)
	return Edit{Path: entry.Path, Label: label, scope: entry.Scope, change: change, subject: &entry}
}

// checkWritable refuses to change a plugin, whose files dcode replaces at each update, or a server that has no file.
func (edit Edit) checkWritable() error {
	if edit.scope == config.AdHoc {
		return notInAFileError(edit.subject.Name)
	}
	if edit.scope != config.Plugin {
		return nil
	}
	const format = "%q belongs to a plugin, whose files patchbay does not change. `patchbay mcp disable %[1]s` " +
		"switches it off, a filter can be applied for this run, and `dcode plugin` manages the plugin"
	return fmt.Errorf(format, edit.subject.Name)
}

type removal struct {
	name string
}

func (r removal) apply(text config.Text) (config.Text, error) { return text.Remove(r.name) }

type filtering struct {
	server *Server
	filter config.Filter
}

func (f filtering) apply(text config.Text) (config.Text, error) {
	if f.server.Rule == trust.Managed || f.server.Entry.Scope == config.Connector {
		return text, errors.New("this server's definition is not yours to change here; apply the filter for this run")
	}
	return text.SetFilter(f.server.Entry, f.filter)
}

// switchingOn removes the off switch from an entry.
type switchingOn struct {
	name string
}

func (s switchingOn) apply(text config.Text) (config.Text, error) {
	text, err := text.SetField(s.name, "disabled", "")
	if err != nil {
		return text, err
	}
	return text.SetField(s.name, "enabled", "")
}

type mending struct {
	name string
	mend config.Mend
}

func (m mending) apply(text config.Text) (config.Text, error) { return text.Mend(m.name, m.mend) }
