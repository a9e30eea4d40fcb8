package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/sjson"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
	"patchbay/ui/markdown"
)

// listingKind is what differs between listing resources and listing prompts.
type listingKind struct {
	// name is that of the command, and of the list in its JSON.
	name string
	// heading is that of the table's third column.
	heading  string
	fetch    func(*mcp.Hub, context.Context, mcp.Caller, string) ([]tool.Listing, error)
	warnings func([]tool.Listing) []string
}

type listingsOptions struct {
	kind listingKind
	// names holds the name of one server, or none to stand for all.
	names []string
	json  bool
}

func newResourcesCommand(a *app) *cobra.Command {
	return newListingsCommand(a, listingKind{
		name:     "resources",
		heading:  "URI",
		fetch:    (*mcp.Hub).Resources,
		warnings: conform.ResourceWarnings,
	})
}

func newPromptsCommand(a *app) *cobra.Command {
	return newListingsCommand(a, listingKind{
		name:     "prompts",
		heading:  "ARGUMENTS",
		fetch:    (*mcp.Hub).Prompts,
		warnings: conform.PromptWarnings,
	})
}

func newListingsCommand(a *app, kind listingKind) *cobra.Command {
	opts := listingsOptions{kind: kind}
	command := &cobra.Command{
		Use:               kind.name + " [SERVER]",
		Short:             "List the " + kind.name + " of one server, or of all",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
			opts.names = args
			return runListings(ctx, a.console, serversOf(work), work.Hub, opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	return command
}

func runListings(ctx context.Context, console *console, servers serverSet, hub *mcp.Hub, opts listingsOptions) error {
	outcome, err := servers.connectOneOrAll(ctx, console, opts.names)
	if err != nil {
		return err
	}
	rows := [][]string{{"SERVER", "NAME", opts.kind.heading, "DESCRIPTION"}}
	var items []json.RawMessage
	for _, server := range outcome.working {
		listings, err := opts.kind.fetch(hub, ctx, commandCaller(), server.Name)
		if err != nil {
			console.warn("%s: %v", server.Name, err)
			outcome.someFailed = true
		}
		warnOfServer(console, server.Name, opts.kind.warnings(listings))
		for _, listing := range listings {
			rows = append(rows, listingRow(server.Name, listing))
			items = append(items, listingJSON(server.Name, listing))
		}
	}

	if opts.json {
		err = printJSONList(console, opts.kind.name, items)
	} else {
		err = console.table(rows)
	}
	if err != nil {
		return err
	}
	if outcome.someFailed {
		return exitFailure
	}
	return nil
}

// listingRow shows a resource's URI, or the names of a prompt's arguments.
func listingRow(server string, listing tool.Listing) []string {
	var arguments []string
	for _, param := range listing.Params {
		arguments = append(arguments, param.Name)
	}
	detail := cmp.Or(listing.URI, strings.Join(arguments, " "))
	return []string{server, listing.Name, detail, markdown.Summary(listing.Description)}
}

// listingJSON returns the listing as its server sent it, with the server's name added.
func listingJSON(server string, listing tool.Listing) json.RawMessage {
	// Setting a member cannot fail, since a listing is always an object.
	item, _ := sjson.Set(listing.Raw, "server", server)
	return json.RawMessage(item)
}
