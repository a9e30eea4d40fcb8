//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"patchbay/internal/test/langgraph"
	testmodel "patchbay/internal/test/model"
)

const (
	// servePort is free, because the network namespace is new and the servers take turns.
	servePort         = 8123
	serveKey          = "the-key-of-the-benchmark"
	serveStartTimeout = 3 * time.Minute
)

// agentServer is a server of LangGraph's API.
type agentServer struct {
	name string
	// command prepares a new server with no threads.
	command func() (*exec.Cmd, error)
}

// runServe gives each work to each server in turn. Every turn has a new server, since one keeps its threads in memory.
func runServe(opts options) error {
	model := httptest.NewServer(&testmodel.Model{Script: testmodel.Obedient, Forget: true, Lenient: true}).URL
	servers := agentServers(opts, model)
	printTitles([]string{
		"Work", "Server", "Runs a second", "CPU ms a run", "Cores busy", "Idle MB", "Most MB", "Without files, MB",
	})
	for _, w := range serveWorks() {
		if !strings.Contains(w.name, opts.only) {
			continue
		}
		var all []serveFigures
		for _, s := range servers {
			figures, err := measureServer(s, w)
			if err != nil {
				return fmt.Errorf("%s: %s: %w", w.name, s.name, err)
			}
			printCells(append([]string{w.name, s.name}, figures.cells()...))
			all = append(all, figures)
		}
		if opts.peers {
			printCells(append([]string{w.name, "patchbay's lead"}, all[0].leadOver(all[len(all)-1])...))
		}
	}
	return nil
}

// agentServers lists this build first, and LangGraph's server last.
func agentServers(opts options, model string) []agentServer {
	servers := []agentServer{patchbayServer(thisBuild(opts), opts.built, model)}
	if opts.baseline != "" {
		servers = append(servers, patchbayServer(earlierBuild(opts), opts.built, model))
	}
	if !opts.peers {
		return servers
	}
	command := func() (*exec.Cmd, error) {
		dir, err := os.MkdirTemp(opts.built, "h")
		if err != nil {
			return nil, err
		}
		return langgraph.Command(dir, servePort, model)
	}
	return append(servers, agentServer{name: "LangGraph", command: command})
}

// patchbayServer has every default, so it stores each step in SQLite and logs each request.
func patchbayServer(build candidate, built, model string) agentServer {
	command := func() (*exec.Cmd, error) {
		c, err := build.find(built)
		if err != nil {
			return nil, err
		}
		const settings = "[models]\ndefault = 'local:test'\n[models.providers.local]\nbase_url = '%s/v1'\n"
		c.files = map[string]string{
			".deepagents/config.toml":  fmt.Sprintf(settings, model),
			"project/agent/agent.toml": langgraph.Manifest,
		}
		c.env = append(c.env, "PATCHBAY_API_KEY="+serveKey)
		return c.command([]string{"serve", "--agent", "agent", "--listen", serveAddress()}), c.writeFiles()
	}
	return agentServer{name: build.name, command: command}
}

func serveAddress() string { return fmt.Sprint("127.0.0.1:", servePort) }

func measureServer(s agentServer, w serveWork) (serveFigures, error) {
	cmd, err := s.command()
	if err != nil {
		return serveFigures{}, err
	}
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	if err != nil {
		return serveFigures{}, err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return serveFigures{}, err
	}
	defer endLeftovers()

	ctx, cancel := context.WithTimeout(context.Background(), serveStartTimeout)
	defer cancel()
	if err := langgraph.AwaitServer(ctx, "http://"+serveAddress()); err != nil {
		said, readErr := os.ReadFile(log.Name())
		return serveFigures{}, errors.Join(fmt.Errorf("%w\n%s", err, said), readErr)
	}
	return measureLoad(cmd.Process.Pid, w)
}
