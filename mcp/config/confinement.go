package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/sys/confine"
	"patchbay/internal/text/textfile"
)

// ErrAdHocNotConfined refuses to confine a server that has no entry.
var ErrAdHocNotConfined = errors.New("a server that the command line gives cannot be confined, " +
	"since grants are stored for an entry. Add it first, with `patchbay mcp add`")

// Confinement is the person's choice that a local server reaches only what it needs. No config file can set it.
type Confinement struct {
	On     bool
	Grants confine.Grants
	// Folder is the server's private folder. No other server uses it, nor this one when it is not confined.
	Folder string
	// Project is the project that the server reads without a grant, or "" if it reads none.
	Project string
	// Plugin is the folder of the plugin that the server came with, or "".
	Plugin string
}

// Equal reports whether a server reaches the same under both.
func (c Confinement) Equal(other Confinement) bool {
	sameFolders := c.Folder == other.Folder && c.Project == other.Project && c.Plugin == other.Plugin
	return c.On == other.On && sameFolders && c.Grants.Equal(other.Grants)
}

// CheckConfinable says why the server cannot be confined on any system, or returns nil.
func (e Entry) CheckConfinable() error {
	switch {
	case e.Scope == AdHoc:
		return ErrAdHocNotConfined
	case e.Err != nil:
		return e.Err
	case e.Remote():
		return fmt.Errorf("%q is a remote server, so it has no process here to confine", e.Name)
	}
	return nil
}

// Confined returns the entry as it runs under grants, with a private folder.
func (e Entry) Confined(grants confine.Grants, folder string) Entry {
	e.Confinement = Confinement{On: true, Grants: grants.Normalized(), Folder: folder}
	if e.Scope == Plugin {
		e.Confinement.Plugin = e.Place.Base
	}
	if e.readsProject() {
		e.Confinement.Project = e.Place.Project
	}
	return e
}

// IsProjectFile reports whether path is one of the files that define a project's servers.
func IsProjectFile(project, path string) bool {
	return slices.Contains(ProjectFiles(project), textfile.Resolve(path))
}

// ProjectFiles lists the files that may define a project's servers. It follows no links.
func ProjectFiles(project string) []string {
	return []string{filepath.Join(project, ".mcp.json"), filepath.Join(project, ".deepagents", ".mcp.json")}
}

func (e Entry) readsProject() bool {
	// Outside a repository the project is the working directory, which may be the home or the root.
	if textfile.Within(e.Place.Project, textfile.Resolve(e.Place.User)) {
		return false
	}
	// One process that serves every project belongs to none of them.
	namesProject := strings.Contains(e.Raw, "${workspaceFolder") || strings.Contains(e.Raw, projectVariable)
	return !e.Sharing.AcrossProjects || e.Roots || namesProject
}
