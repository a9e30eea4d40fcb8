package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"patchbay/internal/settings"
	"patchbay/mcp/activity"
)

// followedAtFirst is how many earlier calls --follow shows without --since.
const followedAtFirst = 10

type activityOptions struct {
	json   bool
	follow bool
	// since is zero without that flag.
	since time.Time
}

func newActivityCommand(a *app) *cobra.Command {
	var opts activityOptions
	command := &cobra.Command{
		Use:   "activity",
		Short: "Show the tool calls of every client",
		Long: "Show the tool calls of every client, oldest first.\n\n" +
			"The record holds names, times and sizes, and never arguments or results.",
		Example: "  patchbay activity --since 2h\n" +
			"  patchbay activity --follow --json",
		SuggestionsMinimumDistance: suggestionDistance,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return noSuchCommand(command, args[0])
			}
			return nil
		},
		RunE: a.withHome(func(ctx context.Context, home settings.Home, _ []string) error {
			return runActivity(ctx, a.console, home, opts)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&opts.json, "json", false, "print a line of JSON for each call")
	flags.BoolVarP(&opts.follow, "follow", "f", false, "go on printing calls as they end")
	flags.Func("since", "only calls from this `time` on: 90m, 7d, 2026-03-01 or 2026-03-01T14:30",
		func(value string) error {
			since, err := parseSince(value, time.Now())
			opts.since = since
			return err
		})
	command.AddCommand(
		newActivityClearCommand(a),
		newActivitySwitchCommand(a, "on", "Record calls, as is the default", true),
		newActivitySwitchCommand(a, "off", "Stop recording calls", false),
	)
	return command
}

func runActivity(ctx context.Context, console *console, home settings.Home, opts activityOptions) error {
	store := activity.NewStore(home)
	recording := home.ReadSettings().RecordsActivity()
	if !recording {
		console.warn("Calls are not being recorded. `patchbay activity on` starts that.")
	}
	warnOfNewerActivity(console, store)

	latest := activity.All
	if opts.follow && opts.since.IsZero() {
		latest = followedAtFirst
	}
	follower := store.Follow(latest)
	printer := activityPrinter{console: console, home: home, json: opts.json, follows: opts.follow}
	update, readErr := follower.Poll()
	if opts.follow && !opts.json {
		console.warn("Calls are printed as they end. ctrl+c stops that.")
	}
	for {
		records := slices.DeleteFunc(update.Records, func(r activity.Record) bool { return r.Time.Before(opts.since) })
		if err := printer.print(records); err != nil {
			return err
		}
		if readErr != nil {
			return fmt.Errorf("cannot read the record of calls: %w", readErr)
		}
		if !opts.follow {
			break
		}
		update, readErr = follower.Next(ctx)
	}
	if !printer.hasPrinted && !opts.json {
		console.warn("%s", noActivity(opts.since))
	}
	return nil
}

func noActivity(since time.Time) string {
	if since.IsZero() {
		return "No calls are recorded."
	}
	return "No calls are recorded since " + since.Local().Format(time.DateTime) + "."
}

func warnOfNewerActivity(console *console, store activity.Store) {
	if store.HasNewer() {
		console.warn("A newer patchbay has records in %s too. They are left for that version.", store.Dir)
	}
}

// parseSince reads a length of time before now, or a date. A date with no zone is in that of now.
func parseSince(text string, now time.Time) (time.Time, error) {
	layouts := []string{
		time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05",
	}
	for _, layout := range layouts {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, nil
		}
	}
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil && days > 0 {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	// A bare number is refused, since it could as well be a year or an hour as a count of seconds.
	if length, err := time.ParseDuration(text); err == nil && length > 0 {
		return now.Add(-length), nil
	}
	return time.Time{}, errors.New("write a length of time such as 90m, 2h or 7d, or a date such as 2026-03-01T14:30")
}

func newActivityClearCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "clear",
		Short: "Delete the record of calls",
		Args:  takes(0, 0),
		RunE: a.withHome(func(_ context.Context, home settings.Home, _ []string) error {
			store := activity.NewStore(home)
			if err := store.Clear(); err != nil {
				return fmt.Errorf("cannot clear the record of calls: %w", err)
			}
			warnOfNewerActivity(a.console, store)
			return a.console.say("Cleared the record of calls.")
		}),
	}
}

func newActivitySwitchCommand(a *app, name, summary string, on bool) *cobra.Command {
	return &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  takes(0, 0),
		RunE: a.withHome(func(_ context.Context, home settings.Home, _ []string) error {
			if err := home.EditSettings(func(editor *settings.Editor) { editor.SetActivity(on) }); err != nil {
				return err
			}
			if on {
				return a.console.say("Calls are recorded.")
			}
			return a.console.say("Calls are no longer recorded. `patchbay activity clear` deletes the earlier ones.")
		}),
	}
}
