package mcp

import (
	"path/filepath"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/reach"
	"patchbay/mcp/shared"
)

// HiddenFromConfined lists the folders that no confined server reaches, whatever is granted above them.
func HiddenFromConfined(home settings.Home) []string {
	folders := []string{home.Dir, home.StatePath(), home.TokenDir(), shared.SpareSocketDir()}
	if filepath.IsAbs(home.UserDir) {
		// DEEPAGENTS_HOME may point elsewhere for this run alone.
		folders = append(folders, filepath.Join(home.UserDir, ".deepagents"))
	}
	var hidden []string
	for _, folder := range folders {
		// A folder inside the first counts only if a link leads it out of there.
		folder = textfile.Resolve(folder)
		if !textfile.WithinAny(hidden, folder) {
			hidden = append(hidden, folder)
		}
	}
	return hidden
}

// runtimeOf finds what a confined server's program needs.
func (h *Hub) runtimeOf(launch config.Launch, env envvars.Map) reach.Needs {
	// A runtime inside the project needs no finding only if the server reads the project.
	launch.Place.Project = launch.Confinement.Project
	return reach.Runtime(launch, env, h.opts.Home)
}

// ConfinePolicy returns all that a server may reach, or nil if it is not confined.
func (h *Hub) ConfinePolicy(launch config.Launch) *confine.Policy {
	confinement := launch.Confinement
	if !confinement.On {
		return nil
	}
	policy := &confine.Policy{
		Grants:   confinement.Grants,
		Readable: h.runtimeOf(launch, h.askedEnvironment(launch)).Read,
		Private:  textfile.Resolve(confinement.Folder),
		Hidden:   HiddenFromConfined(h.opts.Home),
	}
	if confinement.Project != "" {
		policy.Readable = append(policy.Readable, confinement.Project)
	}
	if confinement.Plugin != "" {
		policy.Exempt = []string{textfile.Resolve(confinement.Plugin)}
	}
	return policy
}
