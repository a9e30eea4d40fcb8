package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/sys/confine"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/trust"
	"patchbay/ui"
	"patchbay/ui/views"
)

type allowOptions struct {
	confined bool
	grants   confine.Grants
}

func newAllowCommand(a *app) *cobra.Command {
	var opts allowOptions
	command := &cobra.Command{
		Use:   "allow NAME...",
		Short: "Approve this project's servers, until they change",
		Example: "  patchbay trust allow docs\n" +
			"  patchbay trust allow files --confined --write ./out --host registry.npmjs.org",
		Args:              takes(1, unlimited),
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(_ context.Context, work *workspace.Workspace, args []string) error {
			return runAllow(a.console, work.Consent, work, args, opts)
		}),
	}
	command.Flags().BoolVar(&opts.confined, "confined", false, "let it reach only what you grant it; this needs Linux")
	addGrantFlags(command, &opts.grants)
	return command
}

// runAllow approves nothing unless it has first shown the person every entry.
func runAllow(
	console *console, consent *workspace.Consent, servers snapshotter, names []string, opts allowOptions,
) error {
	if !opts.confined && !opts.grants.IsZero() {
		return usagef("grants are for a confined server; add --confined")
	}
	snapshot := servers.Snapshot()
	var entries []config.Entry
	var page ui.Page
	for _, name := range names {
		review, err := reviewToAllow(consent, snapshot, name, opts)
		if err != nil {
			return err
		}
		page.Heading(name)
		views.Review(&page, review, snapshot.Sources)
		entries = append(entries, review.Entry)
	}
	if err := console.page(&page); err != nil {
		return err
	}
	if err := saveApprovals(consent, entries, opts); err != nil {
		return err
	}
	project := snapshot.Sources.Home.Abbreviate(snapshot.Sources.Project)
	if err := console.say("\nAllowed for %s, until changed: %s", project, strings.Join(names, ", ")); err != nil {
		return err
	}
	return reportConfined(console, snapshot, servers.Snapshot(), names, opts)
}

// reviewToAllow returns the review of a server as it would run, or says why it cannot be allowed.
func reviewToAllow(
	consent *workspace.Consent, snapshot *workspace.Snapshot, name string, opts allowOptions,
) (trust.Review, error) {
	review, err := snapshot.ReviewOf(name)
	if _, isOwn := errors.AsType[*workspace.OwnServerError](err); isOwn && opts.confined {
		return review, fmt.Errorf("%w; `patchbay mcp confine %s` confines it", err, name)
	}
	if err != nil {
		return review, err
	}
	if review.Obstacle != "" {
		return review, fmt.Errorf("cannot allow %q: %s", name, review.Obstacle)
	}
	if !opts.confined {
		return review, nil
	}
	grants, err := consent.PrepareGrants(review.Entry, opts.grants)
	if opts.grants.IsZero() {
		grants = review.Entry.Confinement.Grants
	}
	review.Entry = review.Entry.Confined(grants, "")
	return review, explainUnsupported(name, err)
}

func saveApprovals(consent *workspace.Consent, entries []config.Entry, opts allowOptions) error {
	if !opts.confined {
		return consent.Allow(entries)
	}
	for _, entry := range entries {
		var err error
		if opts.grants.IsZero() {
			err = consent.AllowUnderItsGrants(entry)
		} else {
			err = consent.AllowConfined(entry, opts.grants)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reportConfined says what each of the servers that have just been allowed can reach, if it is confined.
func reportConfined(console *console, before, after *workspace.Snapshot, names []string, opts allowOptions) error {
	home := after.Sources.Home
	for _, name := range names {
		// An entry that has gone meanwhile has nothing to report, and one that was not confined has lost no grant.
		review, _ := after.ReviewOf(name)
		earlier, _ := before.ReviewOf(name)
		entry := review.Entry
		if !entry.Confinement.On {
			continue
		}
		if err := printReach(console, after.Sources, entry); err != nil {
			return err
		}
		if !opts.confined {
			console.warn("It was confined before, and stays so. `patchbay mcp confine %s --off` lifts that.", name)
		}
		mentionWithdrawn(console, home, earlier.Entry, entry)
		mentionProposal(console, home, entry)
		mentionDcode(console, entry)
	}
	return nil
}
