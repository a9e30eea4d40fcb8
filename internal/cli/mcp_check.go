package cli

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/check"
	"patchbay/mcp/config"
	"patchbay/mcp/tool/changes"
)

type checkOptions struct {
	// names holds the name of one server, or none to stand for all.
	names    []string
	json     bool
	snapshot string
	update   bool
}

// checker checks a server that has been started. The Hub is one.
type checker interface {
	Check(ctx context.Context, caller mcp.Caller, server string) (check.Report, error)
}

func newCheckCommand(a *app) *cobra.Command {
	var opts checkOptions
	command := &cobra.Command{
		Use:   "check [SERVER]",
		Short: "Check that one server, or all, keep to the protocol",
		Long: "Check that one server, or all, keep to the protocol. No listed tool is called.\n\n" +
			"It exits 1 on a fault, on a breaking change since the snapshot, and when a server did not start.\n" +
			"Warnings do not fail it.",
		Args:              cobra.MatchAll(takes(0, 1), opts.checkFlags),
		ValidArgsFunction: a.completeServer,
		RunE: a.withWorkspace(func(ctx context.Context, work *workspace.Workspace, args []string) error {
			opts.names = args
			work.ShareNothing()
			work.Hub.PrepareToCheck()
			return runCheck(ctx, a.console, serversOf(work), work.Hub, opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	command.Flags().StringVar(&opts.snapshot, "snapshot", "", "compare the tools with those in this `file`")
	command.Flags().BoolVar(&opts.update, "update", false, "write the tools to the snapshot's file")
	return command
}

func (o *checkOptions) checkFlags(command *cobra.Command, _ []string) error {
	if o.snapshot == "" && command.Flags().Changed("snapshot") {
		return errors.New("--snapshot needs a path")
	}
	if o.snapshot == "" && o.update {
		return errors.New("--update needs --snapshot FILE, the file to write")
	}
	return nil
}

func runCheck(ctx context.Context, console *console, servers serverSet, hub checker, opts checkOptions) error {
	snapshot, chosen, err := startForCheck(ctx, servers, opts.names)
	if err != nil {
		return err
	}
	outcomes := make([]checkOutcome, len(chosen))
	var running sync.WaitGroup
	for i, server := range chosen {
		running.Go(func() { outcomes[i] = checkServer(ctx, hub, server, opts) })
	}
	running.Wait()
	if err := context.Cause(ctx); err != nil {
		return err
	}

	report := checkReport{Servers: outcomes, Problems: neverNil(snapshot.Problems)}
	// A file that cannot be read may hold servers that were to be checked.
	mayLackServers := len(snapshot.Problems) > 0 && len(opts.names) == 0
	var failure error
	if !slices.ContainsFunc(outcomes, func(outcome checkOutcome) bool { return outcome.Result != checkSkipped }) {
		failure = errors.New("there is no server to check. Give a name, a URL, or a command after --")
	} else if opts.snapshot != "" {
		file := snapshotFile(console, snapshot, chosen, opts)
		if mayLackServers {
			file.Scope = changes.NamedServer
		}
		failure = report.compare(file, chosen, opts.update)
	}
	report.OK = failure == nil && !mayLackServers && !slices.ContainsFunc(report.Servers, checkOutcome.failed)
	if err := report.print(console, opts); err != nil {
		return err
	}
	if failure == nil && !report.OK {
		return exitFailure
	}
	return failure
}

// startForCheck starts the server that names holds, or else all. One that does not start is no error here.
func startForCheck(
	ctx context.Context, servers serverSet, names []string,
) (*workspace.Snapshot, []*workspace.Server, error) {
	servers.Start(names...)
	snapshot, err := servers.settle(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(names) == 0 {
		return snapshot, snapshot.Servers, nil
	}
	server, err := snapshot.Find(names[0])
	return snapshot, []*workspace.Server{server}, err
}

func checkServer(ctx context.Context, hub checker, server *workspace.Server, opts checkOptions) checkOutcome {
	outcome := checkOutcome{Name: server.Name, Status: server.Status, Result: checkFailed}
	if server.Status == mcp.Disabled && len(opts.names) == 0 {
		outcome.Result = checkSkipped
		outcome.Error = server.Reason
		return outcome
	}
	if err := server.Unavailable(); err != nil {
		outcome.Error = err.Error()
		return outcome
	}
	report, err := hub.Check(ctx, commandCaller(), server.Name)
	if err != nil {
		outcome.Error = err.Error()
		return outcome
	}
	outcome.Report = &report
	if len(report.Faults) == 0 {
		outcome.Result = checkPassed
	}
	return outcome
}

func snapshotFile(
	console *console, snapshot *workspace.Snapshot, chosen []*workspace.Server, opts checkOptions,
) changes.Snapshot {
	file := changes.Snapshot{
		Path:    opts.snapshot,
		Scope:   changes.AllServers,
		Secrets: console.secrets,
		Project: snapshot.Sources.Project,
		Home:    snapshot.Sources.Home.UserDir,
	}
	if chosen[0].Entry.Scope == config.AdHoc {
		file.Scope = changes.UnnamedServer
	} else if len(opts.names) > 0 {
		file.Scope = changes.NamedServer
	}
	return file
}
