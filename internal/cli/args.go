package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// suggestionDistance is how many letters of a command may be wrong for it still to be suggested.
const suggestionDistance = 2

// newGroup makes a command that only holds others.
func newGroup(name, summary string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:                        name,
		Short:                      summary,
		SuggestionsMinimumDistance: suggestionDistance,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return command.Help()
			}
			return noSuchCommand(command, args[0])
		},
	}
	group.AddCommand(commands...)
	return group
}

func noSuchCommand(parent *cobra.Command, name string) error {
	if similar := parent.SuggestionsFor(name); len(similar) > 0 {
		return usagef("there is no command %q; did you mean %q?", name, similar[0])
	}
	return usagef("there is no command %q", name)
}

// unlimited tells takes that there may be any number of arguments above the least.
const unlimited = -1

// argumentCountError is a command line with too few or too many arguments.
type argumentCountError struct{ command *cobra.Command }

func (e argumentCountError) Error() string {
	return fmt.Sprintf("the form is `%s %s`", e.command.Parent().CommandPath(), e.command.Use)
}

// takes checks the number of a command's arguments. Unlike cobra's own checks, it shows the command's form.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		tooFew := len(args) < least
		tooMany := most != unlimited && len(args) > most
		if tooFew || tooMany {
			return argumentCountError{command: command}
		}
		return nil
	}
}

func addJSONFlag(command *cobra.Command, asJSON *bool) {
	command.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

func addStoreFlag(command *cobra.Command, location *string) {
	command.Flags().StringVar(location, "store", "", "the thread store: an SQLite `file`, or a postgres:// address")
}

// parseDuration reads a positive length of time. A bare number is in seconds.
func parseDuration(text string) (time.Duration, error) {
	for _, unit := range []string{"", "s"} {
		duration, err := time.ParseDuration(text + unit)
		if err == nil && duration > 0 {
			return duration, nil
		}
	}
	return 0, errors.New("must be a number of seconds, or a time such as 90s or 5m")
}

// parseKeyValues reads words of the form key=value. The last value of a key wins.
func parseKeyValues(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		if !isKeyValue(pair) {
			return nil, usagef("%q is not key=value", pair)
		}
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	return values, nil
}

func isKeyValue(word string) bool {
	key, _, found := strings.Cut(word, "=")
	return found && key != ""
}

// flagValue is a flag to repeat in another command line. It is left out if its value is empty.
type flagValue struct {
	name  string
	value string
}
