package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"patchbay/internal/holder"
	"patchbay/internal/settings"
	"patchbay/mcp/shared"
)

// stopTimeout is several times what the most stubborn server takes to end.
const stopTimeout = 15 * time.Second

func newStopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "stop [NAME]",
		Short: "Stop a shared server, or all of them",
		Long: "Stop the processes of a shared server, or with no name all of them and the background process " +
			"that holds them.\n\nThe server stays shared, and its next call starts it afresh.",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeServer,
		RunE: a.withHome(func(ctx context.Context, home settings.Home, args []string) error {
			client := shared.Client{Home: home}
			if len(args) == 0 {
				return runStop(ctx, a.console, client, "")
			}
			// An empty name, as from a shell variable that is not set, must not stand for every server.
			if args[0] == "" {
				return usagef("the name is empty; leave it out to stop every shared server")
			}
			return runStop(ctx, a.console, client, args[0])
		}),
	}
}

func runStop(ctx context.Context, console *console, client shared.Client, name string) error {
	noAnswer := errors.New("the background process does not answer; end `patchbay " + shared.Command + "` yourself")
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout, noAnswer)
	defer cancel()
	stopped, err := client.Stop(ctx, name)
	switch {
	case err != nil:
		return err
	case len(stopped) == 0 && name == "":
		return console.say("No shared server is running.")
	case len(stopped) == 0:
		return console.say("No shared server named %q is running.", name)
	}
	for _, server := range stopped {
		if err := console.say("Stopped %s.", server.Name); err != nil {
			return err
		}
	}
	return nil
}

// newHolderCommand is how patchbay starts its own background process.
func newHolderCommand(a *app) *cobra.Command {
	var opts holder.Options
	command := &cobra.Command{
		Use:    shared.Command,
		Short:  "Hold the shared servers, which patchbay does by itself",
		Hidden: true,
		Args:   takes(0, 0),
		RunE: a.withHome(func(ctx context.Context, home settings.Home, _ []string) error {
			if opts.IdleTimeout <= 0 {
				return usagef("--idle must be more than zero")
			}
			opts.Home = home
			opts.Version = version()
			return holder.Run(ctx, opts)
		}),
	}
	command.Flags().DurationVar(&opts.IdleTimeout, "idle", holder.DefaultIdleTimeout,
		"end a server that has had no caller for this long")
	return command
}
