package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"patchbay/internal/gateway"
	"patchbay/internal/settings"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/config/foreign"
)

// printGatewayEntry prints what another MCP client needs in its config to use the gateway.
func printGatewayEntry(a *app, opts gatewayOptions) error {
	client, err := foreign.FindClient(opts.client)
	if err != nil {
		return usageError{err}
	}
	if client.LocalOnly && opts.listen != "" {
		return usagef("the config of %s takes no address, only a program to start; leave out --listen", client.Name)
	}
	if strings.HasSuffix(opts.listen, ":0") {
		return usagef("an entry needs the port that the gateway listens on, and 0 picks another at each start")
	}
	if err := checkOnlyOfEntry(a, opts); err != nil {
		return err
	}
	home, err := settings.Locate(a.environ)
	if err != nil {
		return err
	}
	var spec config.Spec
	if opts.listen == "" {
		spec, err = stdioGatewaySpec(home, a.flags, client, opts.only)
	} else {
		spec, err = httpGatewaySpec(home, opts.listen, opts.only)
	}
	if err != nil {
		return err
	}
	spec.Name = "patchbay"

	a.console.warn("Add this to %s:", client.File)
	err = a.console.write(client.Entry(spec))
	if spec.Remote() {
		a.console.warn("It holds your token, so keep it out of git. "+
			"It works while `patchbay --listen %s` or `patchbay gateway --listen %[1]s` runs.", opts.listen)
		a.console.warn("If the client is set to speak only MCP 2026-07-28, add client=NAME to the URL's query, " +
			"with a name that no other client uses.")
	}
	return err
}

// checkOnlyOfEntry finds a wrong name now, and not once it is in a client's config.
func checkOnlyOfEntry(a *app, opts gatewayOptions) error {
	if len(opts.only) == 0 {
		return nil
	}
	work, err := a.openWorkspace(workspace.Options{})
	if err != nil {
		return err
	}
	defer work.Close()
	return checkOnly(work, opts.only)
}

// httpGatewaySpec describes a gateway that listens on an address.
func httpGatewaySpec(home settings.Home, address string, only []string) (config.Spec, error) {
	token, err := gateway.Token(home)
	if err != nil {
		return config.Spec{}, err
	}
	return config.Spec{
		Transport: config.HTTP,
		URL:       gateway.URLFor(address, only),
		Headers:   []config.Pair{{Name: "Authorization", Value: "Bearer " + token}},
	}, nil
}

// stdioGatewaySpec describes a gateway that the client starts, with the same servers as this run has.
func stdioGatewaySpec(
	home settings.Home, flags globalFlags, client foreign.Client, only []string,
) (config.Spec, error) {
	program, err := lastingExecutable()
	if err != nil {
		return config.Spec{}, err
	}
	spec := config.Spec{Transport: config.Stdio, Command: program, Args: []string{"gateway"}}
	for _, name := range only {
		spec.Args = append(spec.Args, "--only", name)
	}

	pathFlags := []flagValue{
		{name: "--mcp-config", value: flags.configPath},
		{name: "--agent", value: flags.agentDir},
	}
	for _, flag := range pathFlags {
		if flag.value == "" {
			continue
		}
		path, err := filepath.Abs(flag.value)
		if err != nil {
			return config.Spec{}, err
		}
		spec.Args = append(spec.Args, flag.name, path)
	}

	// Clients pass on few variables. These two find the person's files and their keyring.
	variables := []string{"DEEPAGENTS_HOME", "XDG_RUNTIME_DIR"}
	if client.NeedsPath {
		// Without it, a server that starts with npx or uvx would not be found.
		variables = append(variables, "PATH")
	}
	for _, name := range variables {
		if value := home.Shell.Get(name); value != "" {
			spec.Env = append(spec.Env, config.Pair{Name: name, Value: value})
		}
	}
	return spec, nil
}

// lastingExecutable returns a path of this program that will still work later.
func lastingExecutable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(self, string(filepath.Separator)+"go-build") {
		return "", errors.New("`go run` deletes its program, so a client could not start it. " +
			"Run `go install .`, and then this command with `patchbay`")
	}
	// A package manager's link outlasts the versioned folder that it points to.
	onPath, err := exec.LookPath("patchbay")
	if err == nil && isSameFile(onPath, self) {
		return onPath, nil
	}
	return self, nil
}

func isSameFile(first, second string) bool {
	firstInfo, firstErr := os.Stat(first)
	secondInfo, secondErr := os.Stat(second)
	return firstErr == nil && secondErr == nil && os.SameFile(firstInfo, secondInfo)
}
