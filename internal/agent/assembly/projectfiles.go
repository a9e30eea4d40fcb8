package assembly

import (
	"context"

	"patchbay/internal/agent/files"
)

// ProjectFiles returns the person's project under the rules of the file tools, for what a message attaches.
// It reports false for an agent that does not work in that project.
func (a *Assembly) ProjectFiles() (files.Files, bool) {
	if !a.worksOnHost() {
		return files.Files{}, false
	}
	root := func(ctx context.Context) (string, func(), error) {
		// A file may hold a provider's key, and may be read before the agent's first step.
		a.learnSecrets()
		return a.projectRoot(ctx)
	}
	return files.Files{Root: root, Guard: a.hostGuard, Secrets: a.work.Secrets}, true
}
