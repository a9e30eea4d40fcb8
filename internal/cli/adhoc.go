package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
)

// adHocFlags holds the flags for a server that is given by its address or its command.
type adHocFlags struct {
	env     []string
	headers []string
}

func (f *adHocFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.env, "env", "e", nil,
		"a `NAME=value` for the command after --, or a NAME to pass on; repeat it for more")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a `'Name: value'` to send to the URL; repeat it for more")
}

// splitTarget takes a server's address or command out of a command's arguments. The target is nil if they give neither.
// dash is the number of arguments before --, or -1 if there is none.
func splitTarget(args []string, dash int) (target, rest []string) {
	// No program's name starts with a dash. Before such a word, -- only ends the options, and a second one may follow.
	if dash >= 0 && dash < len(args) && strings.HasPrefix(args[dash], "-") {
		dash = slices.Index(args, "--")
		if dash >= 0 {
			args = slices.Concat(args[:dash], args[dash+1:])
		}
	}
	switch {
	case dash >= 0:
		return append([]string{}, args[dash:]...), args[:dash]
	case len(args) > 0 && config.IsURL(args[0]):
		return args[:1], args[1:]
	default:
		return nil, args
	}
}

// useTarget makes the server at an address or of a command the only one of this run. A nil target changes nothing.
func (a *app) useTarget(target []string) error {
	flags := a.adHocFlags
	if target == nil {
		if flags.env != nil || flags.headers != nil {
			return errors.New("--header is for a URL, and --env for a command after --. A named server has its entry")
		}
		return nil
	}
	if a.flags.noMCP || a.flags.configPath != "" || a.flags.agentDir != "" {
		return errors.New("a URL or a command is the only server of its run; drop --no-mcp, --mcp-config and --agent")
	}
	entry, err := config.NewAdHoc(target, flags.env, flags.headers)
	if err != nil {
		return err
	}
	entry.MaskLiterals(a.secrets)
	a.adHoc = &entry
	return nil
}

// acceptAdHoc lets a URL, or a command after --, stand for the SERVER that is a command's first argument. The command
// needs no code for that: it gets a server's name as that argument, and a workspace that has only that server.
func (a *app) acceptAdHoc(command *cobra.Command) *cobra.Command {
	checkArgs := command.Args
	run := command.RunE
	var named []string
	command.Args = func(command *cobra.Command, args []string) error {
		target, rest := splitTarget(args, command.ArgsLenAtDash())
		// Where more than the server is needed, a -- before all the arguments only ends the options.
		if command.ArgsLenAtDash() == 0 && len(rest) == 0 && needsMoreThanServer(command, checkArgs) {
			target, rest = splitTarget(args, -1)
		}
		if err := a.useTarget(target); err != nil {
			return err
		}
		named = rest
		if a.adHoc != nil {
			named = slices.Concat([]string{a.adHoc.Name}, rest)
		}
		return checkArgs(command, named)
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		return explainUnknownServer(command, run(command, named))
	}
	a.describeAdHoc(command, "SERVER may be a URL. Or leave it out, and end the line with -- and a server's command.")
	return command
}

// needsMoreThanServer goes only by the number of arguments, since checkArgs may also find fault with a flag.
func needsMoreThanServer(command *cobra.Command, checkArgs cobra.PositionalArgs) bool {
	_, isTooFew := errors.AsType[argumentCountError](checkArgs(command, []string{"SERVER"}))
	return isTooFew
}

// acceptAdHocAlone is acceptAdHoc for a command that takes no SERVER, since it works on all of them.
func (a *app) acceptAdHocAlone(command *cobra.Command) *cobra.Command {
	checkArgs := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		target, rest := splitTarget(args, command.ArgsLenAtDash())
		if err := checkArgs(command, rest); err != nil {
			return err
		}
		return a.useTarget(target)
	}
	a.describeAdHoc(command, "Give a URL, or -- and a server's command, to use that server alone. It needs no config.")
	return command
}

func (a *app) describeAdHoc(command *cobra.Command, help string) {
	a.adHocFlags.register(command)
	if command.Long == "" {
		command.Long = command.Short + "."
	}
	command.Long += "\n\n" + help
}

// explainUnknownServer adds to the error for a name that was probably meant as an address or a command.
func explainUnknownServer(command *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*workspace.UnknownServerError](err)
	if !isUnknown || config.ValidName(unknown.Name) && command.ArgsLenAtDash() < 0 {
		return err
	}
	const advice = "An address starts with http:// or https://, and a command comes last: `%s [ARG...] -- COMMAND`"
	return fmt.Errorf("%w. "+advice, err, command.CommandPath())
}
