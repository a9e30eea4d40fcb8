package assembly

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"patchbay/internal/agent"
	"patchbay/internal/agent/files"
	"patchbay/internal/text/textfile"
)

const (
	guidanceName = "AGENTS.md"
	// claudeGuidanceName is read in a project that has no file of guidanceName.
	claudeGuidanceName = "CLAUDE.md"
)

// readGuidance returns the person's standing instructions and then the project's, and why any was left out.
func (a *Assembly) readGuidance(ctx context.Context) ([]agent.GuidanceFile, []error) {
	var found []agent.GuidanceFile
	var faults []error
	add := func(name, text string, err error) {
		if err != nil {
			faults = append(faults, fmt.Errorf("%s is not given to the model: %w", name, err))
			return
		}
		found = append(found, agent.GuidanceFile{Name: name, Text: text})
	}

	// The person's own file may be a link to anywhere, such as their repository of dotfiles.
	personal := filepath.Join(a.work.Home.Dir, guidanceName)
	if text, err := textfile.Read(personal); !textfile.Missing(err) {
		add(a.work.Home.Abbreviate(personal), text, err)
	}
	if name := a.projectGuidanceName(); name != "" {
		project := files.Files{Guard: a.hostGuard, Root: a.projectRoot}
		text, err := project.ReadUnasked(ctx, name)
		add(name, text, err)
	}
	return found, faults
}

// projectGuidanceName returns "" if the project has neither file.
func (a *Assembly) projectGuidanceName() string {
	for _, name := range []string{guidanceName, claudeGuidanceName} {
		if _, err := os.Lstat(filepath.Join(a.work.Sources.Project, name)); err == nil {
			return name
		}
	}
	return ""
}
