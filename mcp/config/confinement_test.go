package config_test

import (
	"testing"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
)

func TestWhichProjectAConfinedServerReads(t *testing.T) {
	for name, c := range map[string]struct {
		project, raw   string
		acrossProjects bool
		reads          bool
	}{
		"a repository":           {project: Project, reads: true},
		"the home":               {project: "home"},
		"a folder above it":      {project: "."},
		"shared across projects": {project: Project, acrossProjects: true},
		"shared, and naming it":  {project: Project, acrossProjects: true, raw: "${workspaceFolder}", reads: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			entry := config.Entry{Raw: c.raw}
			entry.Place = config.Place{Project: w.Path(c.project), User: w.Path("home")}
			entry.Sharing.AcrossProjects = c.acrossProjects
			Equal(t, entry.Confined(confine.Grants{}, "").Confinement.Project != "", c.reads)
		})
	}
}
