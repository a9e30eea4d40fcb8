package mcp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"patchbay/internal/sys/proc"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
)

// SpareParent returns the folder in which a server gets a temporary working directory, when its usual one under the
// home cannot be made.
func (h *Hub) SpareParent(project string) (string, error) {
	shell := h.opts.Home.Shell
	// A run that starts at the root, as services do, has no repository to keep out of.
	hasProject := project != filepath.Dir(project)
	candidates := []string{shell.Get("XDG_RUNTIME_DIR"), shell.Get("TMPDIR"), shell.Get("TEMP"), "/tmp", "/var/tmp"}
	for _, dir := range candidates {
		if !filepath.IsAbs(dir) {
			continue
		}
		dir = textfile.Resolve(dir)
		inProject := hasProject && textfile.Within(project, dir)
		if !inProject && proc.SafeToStartBelow(dir) {
			return dir, nil
		}
	}
	return "", errors.New(`there is no safe temporary folder either. Set TMPDIR to a folder of yours, or set "cwd"`)
}

// makeDir returns the folder in which a local server starts, and creates it if that is patchbay's to do.
func (s *supervisor) makeDir(launch config.Launch) (string, error) {
	if !launch.InOwnDir() {
		return launch.Dir, nil
	}
	cause := textfile.EnsureFolder(launch.Dir)
	if cause == nil {
		return launch.Dir, nil
	}
	if launch.Confinement.On {
		return "", fmt.Errorf("cannot make its private folder: %w", cause)
	}
	// Once a cleaner of temporary files has removed the folder, anyone could take its name. So it is never used twice.
	s.removeSpareDir()
	if err := s.makeSpareDir(launch.Place.Project); err != nil {
		return "", fmt.Errorf("cannot make its folder (%w), and %w", cause, err)
	}
	s.journal.Print(journal.Patchbay, fmt.Sprintf("%v; starting in %s, which goes when it stops", cause, s.spareDir))
	return s.spareDir, nil
}

func (s *supervisor) makeSpareDir(project string) error {
	parent, err := s.hub.SpareParent(project)
	if err != nil {
		return err
	}
	s.spareDir, err = os.MkdirTemp(parent, "patchbay-"+s.name+"-")
	return err
}

func (s *supervisor) removeSpareDir() {
	if s.spareDir != "" {
		// If this fails, what stays is private and among temporary files.
		_ = os.RemoveAll(s.spareDir)
		s.spareDir = ""
	}
}
