//go:build linux

package prober

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// These are first arguments that turn a test binary into the prober. The second argument is Targets.String.
const (
	// Once prints the Outcomes as JSON.
	Once = "probe-once"
	// InChild does the same from a child, in a session of its own.
	InChild = "probe-in-child"
	// Serve speaks MCP, with the tool "probe", which returns what InChild prints.
	Serve = "probe-serve"
)

// Outcomes holds the error of each attempt by its name, or "" if it succeeded.
type Outcomes struct {
	Files   map[string]string
	Others  map[string]string
	Network map[string]string
	// Kernel are attempts that some systems forbid to every process.
	Kernel map[string]string
	// Needed are the attempts that must succeed when confined. The other kinds must fail.
	Needed map[string]string
}

type attempts map[string]func() error

// RunIfAsked runs the prober and exits, if the arguments ask for it. TestMain calls it first.
func RunIfAsked() {
	modes := map[string]func(Targets) error{Once: printOutcomes, InChild: printFromChild, Serve: serve}
	if len(os.Args) != 3 || modes[os.Args[1]] == nil {
		return
	}
	var targets Targets
	err := json.Unmarshal([]byte(os.Args[2]), &targets)
	if err == nil {
		err = modes[os.Args[1]](targets)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func printOutcomes(t Targets) error {
	return json.NewEncoder(os.Stdout).Encode(Outcomes{
		Files:   t.fileAttempts().run(),
		Others:  t.otherAttempts().run(),
		Network: t.networkAttempts().run(),
		Kernel:  t.kernelAttempts().run(),
		Needed:  t.neededAttempts().run(),
	})
}

func (a attempts) run() map[string]string {
	outcomes := map[string]string{}
	for name, attempt := range a {
		outcomes[name] = ""
		if err := attempt(); err != nil {
			outcomes[name] = err.Error()
		}
	}
	return outcomes
}

func fromChild(t Targets) ([]byte, error) {
	child := exec.Command(os.Args[0], Once, t.String())
	child.SysProcAttr = ownSession()
	child.Stderr = os.Stderr
	return child.Output()
}

func printFromChild(t Targets) error {
	output, err := fromChild(t)
	fmt.Print(string(output))
	return err
}

func serve(t Targets) error {
	prober := server.NewMCPServer("prober", "1")
	prober.AddTool(mcp.NewTool("probe"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		output, err := fromChild(t)
		return mcp.NewToolResultText(string(output)), err
	})
	return server.ServeStdio(prober)
}
