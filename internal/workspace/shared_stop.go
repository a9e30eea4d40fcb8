package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/shared"
	"patchbay/trust"
)

const stopSharedTimeout = 10 * time.Second

// stopShared ends the shared processes of an entry, in every project. Such a process outlives its callers, so it would
// otherwise run on after the person has withdrawn the server, or has changed what it may reach.
func (w *Workspace) stopShared(entry config.Entry) error {
	if !entry.Sharing.On {
		return nil
	}
	return withdraw(w.Home, entry.Name, entry.Sharing.File)
}

// stopSwitchedOff ends every shared server of a name, since the switch is for all of them.
func (w *Workspace) stopSwitchedOff(name string) error {
	return w.stopChosen(func(choice shareChoice) bool { return choice.Name == name })
}

// stopDenied spares the person's own servers of those names, which no denial applies to.
func (w *Workspace) stopDenied(names []string) error {
	ownFile := textfile.Resolve(w.Home.MCPFile())
	localFiles := textfile.Resolve(w.Home.StatePath("projects"))
	return w.stopChosen(func(choice shareChoice) bool {
		isOwn := choice.File == ownFile || textfile.Within(localFiles, choice.File)
		return !isOwn && slices.Contains(names, choice.Name)
	})
}

// stopRevoked ends the shared processes of the project servers that have lost an approval.
func (w *Workspace) stopRevoked(permissions []trust.Permission) error {
	return w.stopChosen(func(choice shareChoice) bool { return slices.ContainsFunc(permissions, choice.isApprovedBy) })
}

func (c shareChoice) isApprovedBy(permission trust.Permission) bool {
	if permission.Denial || permission.Tool || permission.Name != c.Name {
		return false
	}
	isItsFile := func(path string) bool { return textfile.Resolve(path) == c.File }
	return slices.ContainsFunc(config.ProjectFiles(permission.ProjectRoot), isItsFile)
}

// stopChosen ends the processes of the shared servers that match.
func (w *Workspace) stopChosen(matches func(shareChoice) bool) error {
	// A record that cannot be read shares nothing, and is reported among the problems.
	choices, _ := w.shareChoices().Load()
	var failures []error
	for _, choice := range choices {
		if matches(choice) {
			failures = append(failures, withdraw(w.Home, choice.Name, choice.File))
		}
	}
	return errors.Join(failures...)
}

// StopSharedWithSecret ends the shared processes whose entries name a secret, in every project. They would otherwise
// keep its value after it has been deleted.
func StopSharedWithSecret(ctx context.Context, home settings.Home, secret string) error {
	if !shared.Supported {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stopSharedTimeout)
	defer cancel()
	servers, err := shared.Client{Home: home}.List(ctx)
	if err != nil {
		return fmt.Errorf("the secret is deleted, but a shared server may still hold it: %w", err)
	}
	var failures []error
	for _, server := range servers {
		if slices.Contains(server.Variables, secret) {
			failures = append(failures, withdraw(home, server.Name, server.File))
		}
	}
	return errors.Join(failures...)
}

func withdraw(home settings.Home, name, file string) error {
	if !shared.Supported {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopSharedTimeout)
	defer cancel()
	client := shared.Client{Home: home}
	if err := client.Withdraw(ctx, name, file); err != nil {
		return fmt.Errorf("the change is saved, but the shared process of %s may still run: %w", name, err)
	}
	return nil
}
