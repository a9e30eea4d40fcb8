//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// sandboxSettings is the least that sandbox-runtime takes, with a place for the list of allowed domains.
const sandboxSettings = `{"network":{"allowedDomains":[%s],"deniedDomains":[]},` +
	`"filesystem":{"denyRead":[],"allowWrite":[],"denyWrite":[]}}`

// benchHost is granted and never contacted.
const benchHost = "example.com"

// enclosure is one way to run the same server under the same gateway, with its samples.
type enclosure struct {
	name          string
	gateway       *client
	server        server
	times, memory []float64
}

// runConfinement measures what confinement adds to one server, beside Anthropic's sandbox-runtime.
func runConfinement(opts options) error {
	all, err := enclosures(opts)
	if err != nil {
		return err
	}
	// Round 0 warms the caches.
	for round := range opts.runs + 1 {
		for _, e := range all {
			elapsed, err := e.firstAnswer()
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
			if round > 0 {
				time.Sleep(settleDelay)
				e.times = append(e.times, elapsed)
				e.memory = append(e.memory, memoryMB())
			}
			endLeftovers()
		}
	}
	printTitles([]string{"Server", "First answer", "Time added", "Memory added"})
	plain := all[0]
	for _, e := range all {
		printCells([]string{
			e.name,
			fmt.Sprintf("%.1f ms", median(e.times)),
			fmt.Sprintf("%.1f ms", median(e.times)-median(plain.times)),
			fmt.Sprintf("%.1f MB", median(e.memory)-median(plain.memory)),
		})
	}
	return nil
}

// enclosures returns the plain server first.
func enclosures(opts options) ([]*enclosure, error) {
	plain := server{
		name:    "s0",
		command: filepath.Join(opts.built, serverProgram),
		args:    []string{"-tools", fmt.Sprint(toolsEach)},
		tool:    benchTool,
	}
	confine := []string{"mcp", "confine", plain.name}
	unconfined, plainErr := newEnclosure(opts, "Not confined", plain, nil)
	confined, confinedErr := newEnclosure(opts, "Confined", plain, confine)
	withHost, hostErr := newEnclosure(opts, "Confined, one host", plain, append(confine, "--host", benchHost))
	if err := errors.Join(plainErr, confinedErr, hostErr); err != nil {
		return nil, err
	}
	all := []*enclosure{unconfined, confined, withHost}
	if !opts.peers {
		return all, nil
	}
	peers, err := sandboxRuntimeEnclosures(opts, plain)
	return append(all, peers...), err
}

func sandboxRuntimeEnclosures(opts options, plain server) ([]*enclosure, error) {
	srt, err := candidate{name: "sandbox-runtime", program: "srt", role: peer}.find(opts.built)
	if errors.Is(err, errPeerMissing) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	srt.files = map[string]string{
		"none.json": fmt.Sprintf(sandboxSettings, ""),
		"host.json": fmt.Sprintf(sandboxSettings, `"`+benchHost+`"`),
	}
	if err := srt.writeFiles(); err != nil {
		return nil, err
	}
	srt.logVersion()
	wrapped := func(settings string) server {
		s := plain
		s.command = srt.program
		own := []string{"--settings", filepath.Join(srt.home, settings), "--", plain.command}
		s.args = slices.Concat(own, plain.args)
		return s
	}
	without, withoutErr := newEnclosure(opts, srt.name, wrapped("none.json"), nil)
	with, withErr := newEnclosure(opts, srt.name+", one host", wrapped("host.json"), nil)
	return []*enclosure{without, with}, errors.Join(withoutErr, withErr)
}

// newEnclosure gives this build a home with one server. It runs the command setUp there, unless that is nil.
func newEnclosure(opts options, name string, s server, setUp []string) (*enclosure, error) {
	gateway, err := thisBuild(opts).find(opts.built)
	if err != nil {
		return nil, err
	}
	gateway.files = map[string]string{patchbayServersFile: serversFile([]server{s})}
	if err := gateway.writeFiles(); err != nil {
		return nil, err
	}
	if setUp != nil {
		if output, err := gateway.command(setUp).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w: %s", name, err, output)
		}
	}
	return &enclosure{name: name, gateway: gateway, server: s}, nil
}

// firstAnswer starts the gateway, and returns the ms until the server has answered a call. It leaves both running.
func (e *enclosure) firstAnswer() (float64, error) {
	cmd := e.gateway.command([]string{"gateway"})
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	started := time.Now()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return 0, err
	}
	// The pipes stay open until the gateway is killed.
	defer func() { go func() { _ = cmd.Wait() }() }()
	timeout := time.AfterFunc(workTimeout, func() { _ = cmd.Process.Kill() })
	defer timeout.Stop()

	c := &bareClient{input: input, output: bufio.NewReader(output)}
	if err := c.initialize(); err != nil {
		return 0, err
	}
	names, err := c.awaitTools([]server{e.server})
	if err != nil {
		return 0, err
	}
	name := names[indexOfTool(names, benchTool)]
	result, err := c.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":{"id":%q}}`, name, benchValue))
	if err != nil {
		return 0, err
	}
	if !strings.Contains(result.Raw, benchValue) {
		return 0, fmt.Errorf("the call gave %s", result.Raw)
	}
	return milliseconds(time.Since(started)), nil
}
