package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"patchbay/internal/settings"
	"patchbay/internal/workspace"
)

func newSecretCommand(a *app) *cobra.Command {
	return newGroup("secret", "Store the values that ${NAME} finds, outside your config files",
		newSecretSetCommand(a),
		newSecretListCommand(a),
		newSecretDeleteCommand(a),
	)
}

type secretSetOptions struct {
	dotenv bool
}

func newSecretSetCommand(a *app) *cobra.Command {
	var opts secretSetOptions
	command := &cobra.Command{
		Use:   "set NAME",
		Short: "Store a secret, from a hidden prompt or from stdin",
		Long: "Store a secret, from a hidden prompt or from stdin.\n\n" +
			"${NAME} in a server's entry then finds it, after your shell and ~/.deepagents/.env. So does a model\n" +
			"whose key has that name. It is sealed under your keyring, where dcode cannot read it. With no\n" +
			"keyring it goes in ~/.deepagents/.env.",
		Example:           "  patchbay secret set GITHUB_TOKEN\n  patchbay secret set SIGNING_KEY < key.pem",
		Args:              takesNameWithoutValue,
		ValidArgsFunction: a.completeSecret,
		RunE: a.withHome(func(ctx context.Context, home settings.Home, args []string) error {
			return runSecretSet(ctx, a.console, home, args[0], opts)
		}),
	}
	command.Flags().BoolVar(&opts.dotenv, "dotenv", false, "keep it in ~/.deepagents/.env, where dcode reads it too")
	return command
}

// takesNameWithoutValue never quotes an argument, since one that is refused may be the secret.
func takesNameWithoutValue(command *cobra.Command, args []string) error {
	err := takes(1, 1)(command, args)
	if err == nil {
		err = settings.CheckSecretName(args[0])
	}
	if err != nil {
		return fmt.Errorf("%w. The value is never an argument: type it when asked, or send it to stdin", err)
	}
	return nil
}

func runSecretSet(ctx context.Context, console *console, home settings.Home, name string, opts secretSetOptions) error {
	text, err := readSecret(ctx, console, name)
	if err != nil {
		return err
	}
	store := home.SetSecret
	if opts.dotenv {
		store = home.SetSecretInEnvFile
	}
	secret, err := store(ctx, name, settings.TrimSecret(text))
	if err != nil {
		return fmt.Errorf("%s was not stored: %w", name, err)
	}
	if warning := secret.Warning(); warning != "" {
		defer console.warn("%s", warning)
	}
	return console.say("%s", secret.Report())
}

func readSecret(ctx context.Context, console *console, name string) (string, error) {
	if console.stdinIsTerminal() {
		return console.readHidden(ctx, "The value of "+name+" (it stays hidden): ")
	}
	return console.readText(ctx)
}

type secretListOptions struct {
	json bool
}

func newSecretListCommand(a *app) *cobra.Command {
	var opts secretListOptions
	command := &cobra.Command{
		Use:   "list",
		Short: "List the names of the stored secrets, and where each is",
		Args:  takes(0, 0),
		RunE: a.withHome(func(_ context.Context, home settings.Home, _ []string) error {
			return runSecretList(a.console, home, opts)
		}),
	}
	addJSONFlag(command, &opts.json)
	return command
}

type secretReport struct {
	Name     string `json:"name"`
	Sealed   bool   `json:"sealed"`
	HiddenBy string `json:"hiddenBy,omitempty"`
}

func runSecretList(console *console, home settings.Home, opts secretListOptions) error {
	secrets, err := home.Secrets()
	if err != nil {
		return err
	}
	if opts.json {
		var reports []secretReport
		for _, secret := range secrets {
			reports = append(reports, secretReport{Name: secret.Name, Sealed: secret.Sealed, HiddenBy: secret.HiddenBy})
		}
		return printJSONList(console, "secrets", reports)
	}
	if len(secrets) == 0 {
		return console.say("No secrets are stored. `patchbay secret set NAME` stores one.")
	}
	rows := [][]string{{"NAME", "WHERE"}}
	for _, secret := range secrets {
		where := secret.Where()
		if secret.HiddenBy != "" {
			where = fmt.Sprintf("%s; not used, since %s sets it too", where, secret.HiddenBy)
		}
		rows = append(rows, []string{secret.Name, where})
	}
	return console.table(rows)
}

func newSecretDeleteCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "delete NAME",
		Short:             "Delete a stored secret",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeSecret,
		RunE: a.withHome(func(ctx context.Context, home settings.Home, args []string) error {
			return runSecretDelete(ctx, a.console, home, args[0])
		}),
	}
}

func runSecretDelete(ctx context.Context, console *console, home settings.Home, name string) error {
	secret, err := home.DeleteSecret(ctx, name)
	if err != nil {
		return err
	}
	if err := workspace.StopSharedWithSecret(ctx, home, secret.Name); err != nil {
		return err
	}
	if secret.HiddenBy != "" {
		defer console.warn("%s is still set in %s.", secret.Name, secret.HiddenBy)
	}
	return console.say("%s", secret.DeletionReport())
}

// completeSecret offers the names of the stored secrets for a command's first argument.
func (a *app) completeSecret(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	home, err := a.home()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return home.ReadEnv().SecretNames(), cobra.ShellCompDirectiveNoFileComp
}
