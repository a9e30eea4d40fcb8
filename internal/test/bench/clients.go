//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	testmodel "patchbay/internal/test/model"
)

const (
	serverProgram = "testserver"
	serverCount   = 10
	toolsEach     = 20
	benchTool     = "get_issue_0"
	prompt        = "Call the tool."
	// benchValue is the argument of the call, which the tool repeats.
	benchValue = "bench-4711"
)

// role says in which column of the report a client's figures go.
type role int

const (
	current role = iota
	baseline
	peer
)

// client is a program, and a scratch home that is set up for it.
type client struct {
	name, program, home string
	role                role
	env                 []string
	files               map[string]string

	// These are its arguments for each work. They are nil for a work that it cannot do.
	panel, list, call, headless []string
}

func (c *client) project() string { return filepath.Join(c.home, "project") }

// listed is the file in which each server notes that it has listed its tools.
func (c *client) listed() string { return filepath.Join(c.home, "listed") }

func (c *client) command(args []string) *exec.Cmd {
	cmd := exec.Command(c.program, args...)
	cmd.Dir, cmd.Env = c.project(), c.env
	return cmd
}

// script calls the first server's tool, under whatever name the client gives it, and then repeats the result.
func script(request testmodel.Request) testmodel.Reply {
	if results := request.Results(); results != "" {
		return testmodel.Reply{Text: results}
	}
	call := testmodel.Call{Arguments: `{"id":"` + benchValue + `"}`}
	for _, tool := range request.Body.Get("tools").Array() {
		call.Name = tool.Get("name").Str
		if tool.Get("type").Str == "namespace" {
			call.Namespace = call.Name
			call.Name = benchTool
		}
		if strings.Contains(tool.Get("name").Str, "s0") && strings.HasSuffix(call.Name, benchTool) {
			return testmodel.Reply{Calls: []testmodel.Call{call}}
		}
	}
	return testmodel.Reply{Text: "There is no such tool."}
}

// candidate is a program to measure if it is installed.
type candidate struct {
	name, program string
	role          role
	setUp         func(c *client, servers []server, model string)
}

func thisBuild(opts options) candidate {
	return candidate{name: "patchbay", program: filepath.Join(opts.built, "patchbay"), setUp: setUpPatchbay}
}

func earlierBuild(opts options) candidate {
	return candidate{name: "baseline", program: opts.baseline, role: baseline, setUp: setUpPatchbay}
}

func claudeCode() candidate {
	return candidate{name: "Claude Code", program: "claude", role: peer, setUp: setUpClaude}
}

func codex() candidate {
	return candidate{name: "Codex", program: "codex", role: peer, setUp: setUpCodex}
}

func mcporter() candidate {
	return candidate{name: "mcporter", program: "mcporter", role: peer, setUp: setUpMcporter}
}

func candidates(opts options) []candidate {
	all := []candidate{thisBuild(opts)}
	if opts.baseline != "" {
		all = append(all, earlierBuild(opts))
	}
	if !opts.peers {
		return all
	}
	return append(all,
		candidate{name: "Crush", program: "crush", role: peer, setUp: setUpCrush},
		claudeCode(),
		codex(),
		candidate{name: "dcode", program: "dcode", role: peer, setUp: setUpDcode},
		mcporter(),
	)
}

// installedClients sets up patchbay, the baseline if there is one, and each peer that is on PATH.
func installedClients(opts options) ([]*client, error) {
	model := httptest.NewServer(&testmodel.Model{Script: script, Forget: true, Lenient: true}).URL
	var clients []*client
	for _, known := range candidates(opts) {
		c, err := known.find(opts.built)
		if errors.Is(err, errPeerMissing) {
			continue
		}
		if err != nil {
			return nil, err
		}
		known.setUp(c, instantServers(opts.built, c.listed()), model)
		if err := c.writeFiles(); err != nil {
			return nil, err
		}
		c.logVersion()
		clients = append(clients, c)
	}
	return clients, nil
}

var errPeerMissing = errors.New("the peer is not installed")

// find returns the candidate as a client, with an empty home of its own in dir.
func (known candidate) find(dir string) (*client, error) {
	program, err := exec.LookPath(known.program)
	if err != nil && known.role == peer {
		log.Printf("%s is not on PATH, so it is left out", known.program)
		return nil, errPeerMissing
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", known.name, err)
	}
	home, err := os.MkdirTemp(dir, "h")
	if err != nil {
		return nil, err
	}
	env := []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8", "DO_NOT_TRACK=1",
	}
	return &client{name: known.name, role: known.role, program: program, home: home, env: env}, nil
}

func (c *client) logVersion() {
	version, _ := c.command([]string{"--version"}).Output() // A broken program fails its first work.
	log.Printf("%s: %s", c.name, strings.TrimSpace(string(version)))
}

func (c *client) writeFiles() error {
	c.files["project/.git/HEAD"] = "ref: refs/heads/main\n"
	for name, text := range c.files {
		path := filepath.Join(c.home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
