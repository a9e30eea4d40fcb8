package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/shared"
	"patchbay/trust"
)

const stopSharedTimeout = 10 * time.Second

// stopShared ends the processes of a name, in every project, if the person has shared a server of that name.
// Such a process outlives its callers, so it would otherwise run on after the person has withdrawn the server.
func (w *Workspace) stopShared(name string) error {
	if !w.hasShareChoice(func(choice shareChoice) bool { return choice.Name == name }) {
		return nil
	}
	return w.stopByName(name)
}

// stopRevoked ends the shared processes of the project servers that have lost an approval.
func (w *Workspace) stopRevoked(permissions []trust.Permission) error {
	ownFile := textfile.Resolve(w.Home.MCPFile())
	for _, permission := range permissions {
		isOfProject := func(choice shareChoice) bool { return choice.Name == permission.Name && choice.File != ownFile }
		if permission.Denial || permission.Tool || !w.hasShareChoice(isOfProject) {
			continue
		}
		if err := w.stopByName(permission.Name); err != nil {
			return err
		}
	}
	return nil
}

// sharedStopper notes what a server runs before a change. It returns the function that ends that afterwards.
func (w *Workspace) sharedStopper(entry config.Entry) (stop func() error) {
	if !entry.Sharing.On {
		return func() error { return nil }
	}
	isNamesake := func(choice shareChoice) bool { return choice.Name == entry.Name && !choice.isFor(entry) }
	if !w.hasShareChoice(isNamesake) {
		return func() error { return w.stopByName(entry.Name) }
	}
	// Another project's server of the same name keeps its process.
	launch, err := w.Launch(entry.Name)
	return func() error {
		if err != nil {
			// A server that cannot be launched has no process.
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), stopSharedTimeout)
		defer cancel()
		return stillRunning(entry.Name, w.Hub.EndShared(ctx, launch))
	}
}

func (w *Workspace) hasShareChoice(matches func(shareChoice) bool) bool {
	// A record that cannot be read shares nothing, and is reported among the problems.
	choices, _ := w.shareChoices().Load()
	return shared.Supported && slices.ContainsFunc(choices, matches)
}

func (w *Workspace) stopByName(name string) error {
	if !shared.Supported {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopSharedTimeout)
	defer cancel()
	_, err := shared.Client{Home: w.Home}.Stop(ctx, name)
	return stillRunning(name, err)
}

func stillRunning(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the change is saved, but the shared process of %s may still run: %w", name, err)
}
