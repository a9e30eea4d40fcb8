package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/trust"
)

func newTrustCommand(a *app) *cobra.Command {
	const revokeSummary = "Withdraw this project's approvals of these names, and their denials"
	return newGroup("trust", "Approve, deny and review projects' servers",
		newTrustListCommand(a),
		newAllowCommand(a),
		newTrustChangeCommand(a, "deny", "Deny servers by name, in every project", runDeny),
		newTrustChangeCommand(a, "revoke", revokeSummary, runRevoke),
	)
}

// trustChangeFunc changes what the person allows for the servers of some names.
type trustChangeFunc func(console *console, consent *workspace.Consent, servers snapshotter, names []string) error

func newTrustChangeCommand(a *app, name, summary string, run trustChangeFunc) *cobra.Command {
	return &cobra.Command{
		Use:               name + " NAME...",
		Short:             summary,
		Args:              takes(1, unlimited),
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(_ context.Context, work *workspace.Workspace, args []string) error {
			return run(a.console, work.Consent, work, args)
		}),
	}
}

func runDeny(console *console, consent *workspace.Consent, servers snapshotter, names []string) error {
	for _, name := range names {
		if !config.ValidName(name) {
			return usagef("%q cannot be a server's name; give each name as an argument of its own", name)
		}
	}
	if err := consent.Deny(names); err != nil {
		return err
	}
	snapshot := servers.Snapshot()
	for _, name := range names {
		server, err := snapshot.Find(name)
		if err != nil {
			// Another project may have it, but a slip of the hand would leave the intended server allowed.
			console.warn("In this project %v.", err)
		} else if server.Rule == trust.Own {
			console.warn("Your own server %s still runs: a denial is for projects' servers. "+
				"`patchbay mcp disable %s` switches it off.", server.Name, server.Name)
		}
	}
	return console.say("Denied in every project: %s", strings.Join(names, ", "))
}

func runRevoke(console *console, consent *workspace.Consent, servers snapshotter, names []string) error {
	policy := servers.Snapshot().Policy
	if policy.Settings.Err != nil {
		// The fault was printed when the files were read.
		return exitFailure
	}
	var revoked []trust.Permission
	for _, name := range names {
		permissions := revocablePermissions(policy, name)
		if len(permissions) == 0 {
			return fmt.Errorf("you have neither denied %q nor approved it in this project; "+
				"see `patchbay trust list`", name)
		}
		revoked = append(revoked, permissions...)
	}
	if err := consent.Revoke(revoked); err != nil {
		return err
	}
	return console.say("Revoked: %s", strings.Join(names, ", "))
}

// revocablePermissions lists the person's own denials of a name, and their approvals of it in this project.
func revocablePermissions(policy trust.Policy, name string) []trust.Permission {
	var revocable []trust.Permission
	for _, permission := range policy.Permissions() {
		if permission.Name != name || permission.Source != trust.ByPerson {
			continue
		}
		if permission.Denial || policy.Project.Owns(permission.Approval) {
			revocable = append(revocable, permission)
		}
	}
	return revocable
}
