package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"patchbay/internal/agent/tools"
	"patchbay/internal/gateway"
	"patchbay/internal/settings"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool/conform"
)

type gatewayOptions struct {
	// client is the one for which --print-config prints an entry.
	client string
	// listen is the address at which to serve HTTP, or that of an entry for HTTP. It is "" for stdio.
	listen string
	// only names the servers to serve, and is empty for all.
	only []string
}

func newGatewayCommand(a *app) *cobra.Command {
	var opts gatewayOptions
	command := &cobra.Command{
		Use:   "gateway",
		Short: "Serve all your servers as one, to another MCP client",
		Long: "Serve all your servers as one MCP server on stdio, with your trust, logins and filters.\n\n" +
			"Your editor or agent starts this command; --print-config gives the entry for its config.\n" +
			"With --listen you start it yourself, and it serves any number of clients over HTTP.",
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("listen") {
				address, err := gateway.Address(opts.listen)
				if err != nil {
					return usagef("--listen: %w", err)
				}
				opts.listen = address
			}
			if command.Flags().Changed("print-config") {
				return printGatewayEntry(a, opts)
			}
			return runGateway(command.Context(), a, opts)
		},
	}
	flags := command.Flags()
	flags.StringVar(&opts.client, "print-config", "",
		"print the entry for this `client`: claude-code, claude-desktop, cursor, vscode, codex or gemini")
	flags.StringVar(&opts.listen, "listen", "",
		"serve HTTP on this loopback `address`; with --print-config, print the entry for that")
	flags.StringArrayVar(&opts.only, "only", nil, "serve only the server of this `name`; repeat it for more")
	return command
}

func runGateway(ctx context.Context, a *app, opts gatewayOptions) error {
	if a.shell().Get(proc.GatewayMark) != "" {
		return errors.New("this gateway was started by patchbay's own gateway, which would go on for ever; " +
			"remove its entry from patchbay's config")
	}
	// The servers inherit the mark, so a gateway among them stops at the check above.
	a.environ = append(a.environ, proc.GatewayMark+"=1")
	work, err := a.openWorkspace(workspace.Options{Live: true, OnDemand: true, HasNoClient: opts.listen != ""})
	if err != nil {
		return err
	}
	defer work.Close()
	if err := checkOnly(work, opts.only); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// A write to a client that has gone must fail, and not kill the process before it has stopped its servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if opts.listen != "" {
		return serveGatewayOverHTTP(ctx, a.console, work, opts)
	}
	if a.console.stdinIsTerminal() {
		a.console.warn("This is an MCP server, and waits for a client on stdin. " +
			"To set one up: patchbay gateway --print-config CLIENT")
	}
	return startGateway(ctx, a.console, work, opts.only).ServeStdio(a.console.inFile, a.console.outFile)
}

func checkOnly(work *workspace.Workspace, only []string) error {
	if err := work.Snapshot().CheckNames(only); err != nil {
		return usagef("--only: %w", err)
	}
	return nil
}

func serveGatewayOverHTTP(ctx context.Context, console *console, work *workspace.Workspace, opts gatewayOptions) error {
	listener, err := listenForGateway(opts.listen, work.Home, work.Secrets)
	if err != nil {
		return err
	}
	defer listener.Close()
	address := listener.Addr().String()
	console.warn("Serving at %s. For a client's entry: patchbay gateway --print-config CLIENT --listen %s",
		gateway.URL(address), address)
	return startGateway(ctx, console, work, opts.only).ServeHTTPOn(listener, listener.token)
}

// startGateway starts the servers, and returns a gateway to them.
func startGateway(ctx context.Context, console *console, work *workspace.Workspace, only []string) *gateway.Gateway {
	work.Start(only...)
	go reportLeftOut(ctx, console, work, only)
	go releaseMemoryOnceStarted(ctx, work.Hub)
	return newGateway(ctx, work, only...)
}

func newGateway(ctx context.Context, work *workspace.Workspace, only ...string) *gateway.Gateway {
	return gateway.New(ctx, gateway.Options{
		Workspace:   work,
		Reserved:    tools.BuiltIn(),
		Version:     version(),
		Only:        only,
		ShowsClient: true,
	})
}

// reportLeftOut says why a server or a tool is left out. It does so on stderr, which clients keep as a log.
func reportLeftOut(ctx context.Context, console *console, work *workspace.Workspace, only []string) {
	snapshot, err := serversOf(work).settle(ctx)
	if err != nil {
		return
	}
	warnOfFiles(console, snapshot)
	reported := map[string]bool{}
	for _, server := range snapshot.Only(only).Servers {
		isDown := !server.Status.Offers() && server.Status != mcp.Disabled
		if isDown && ctx.Err() == nil {
			console.warn("Left out: %v", server.Unavailable())
			reported[server.Name] = true
		}
		warnOfServer(console, server.Name, conform.ToolWarnings(server.Catalog.Enabled))
	}
	reportLaterFailures(ctx, console, work.Hub, reported)
}

// gatewayListener is the port on which the gateway serves HTTP, with the token that clients must send.
type gatewayListener struct {
	net.Listener
	token string
}

// listenForGateway takes the port before anything starts, so that a port in use is an ordinary error.
func listenForGateway(address string, home settings.Home, secrets *redact.Redactor) (*gatewayListener, error) {
	token, err := gateway.Token(home)
	if err != nil {
		return nil, err
	}
	secrets.AddSecret("gateway token", token)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		const advice = "a panel or another gateway may have that port, so use that one or choose another with --listen"
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	return &gatewayListener{Listener: listener, token: token}, nil
}
