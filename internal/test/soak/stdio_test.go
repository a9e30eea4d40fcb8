//go:build linux || darwin

package soak

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"

	"patchbay/internal/cli"
	. "patchbay/internal/test/kit"
	"patchbay/mcp"
)

const (
	// gatewayWord is the first argument that turns this program into `patchbay gateway`.
	gatewayWord = "stdio-gateway"
	// gatewayRecord is the file in the home in which each such gateway notes its process id.
	gatewayRecord = "gateways"
)

// beGatewayIfAsked never returns if the process was started as a gateway.
func beGatewayIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != gatewayWord {
		return
	}
	if err := noteProcess(gatewayRecord); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	system := cli.System{Args: []string{"gateway"}, Environ: os.Environ(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	// This skips the race detector's pause at the end of a process.
	syscall.Exit(cli.Run(system))
}

// stdioEntry is the definition with which a client starts a gateway of its own, in the crowd's home and project.
func (c *crowd) stdioEntry() string {
	self, err := os.Executable()
	Must(c.T, err)
	env := map[string]string{}
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	entry, err := json.Marshal(struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Dir     string            `json:"cwd"`
		Env     map[string]string `json:"env"`
	}{Command: self, Args: []string{gatewayWord}, Dir: c.Path(Project), Env: env})
	Must(c.T, err)
	return string(entry)
}

// signalGateway reaches only a gateway that the client has started, and is connected to now.
func (c *client) signalGateway(signal syscall.Signal) {
	if state, err := c.work.Hub.State(gate); err == nil && state.Status == mcp.OK && state.Info.PID > 0 {
		_ = syscall.Kill(state.Info.PID, signal)
	}
}
