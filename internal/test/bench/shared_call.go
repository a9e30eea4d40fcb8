//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
)

// callsPerRun makes up for how short a call is.
const callsPerRun = 3

// reportSharedCall times a call from a shell to a server that a background process keeps running.
func reportSharedCall(opts options, shared server) error {
	defer endLeftovers()
	clients, err := sharingClients(opts, shared)
	if err != nil {
		return err
	}
	w := work{name: "A repeated call on a shared server, ms", run: timed(0, benchValue)}
	for _, c := range clients {
		if _, err := w.run(c, c.call); err != nil {
			return fmt.Errorf("the first call of %s: %w", c.name, err)
		}
	}

	before := processesOf(shared)
	samples := map[*client][]float64{}
	for range opts.runs * callsPerRun {
		for _, c := range clients {
			sample, err := w.run(c, c.call)
			if err != nil {
				return fmt.Errorf("a call of %s: %w", c.name, err)
			}
			samples[c] = append(samples[c], sample)
		}
	}
	if len(before) != len(clients) || !slices.Equal(before, processesOf(shared)) {
		return errors.New("the clients did not each keep one process of the server")
	}
	report{}.printHead()
	report{}.printRow(w, clients, samples)
	return nil
}

// sharingClients sets up patchbay, and mcporter if it is installed, to keep the server between calls.
func sharingClients(opts options, shared server) ([]*client, error) {
	ours, err := thisBuild(opts).find(opts.built)
	if err != nil {
		return nil, err
	}
	ours.files = map[string]string{patchbayServersFile: serversFile([]server{shared})}
	ours.call = []string{"mcp", "call", shared.name, echoTool, "message=" + benchValue}
	if err := ours.writeFiles(); err != nil {
		return nil, err
	}
	if output, err := ours.command([]string{"mcp", "share", shared.name}).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot share %s: %w\n%s", shared.name, err, output)
	}
	if !opts.peers {
		return []*client{ours}, nil
	}

	theirs, err := mcporter().find(opts.built)
	if errors.Is(err, errPeerMissing) {
		return []*client{ours}, nil
	}
	if err != nil {
		return nil, err
	}
	const config = `{"imports":[],"mcpServers":{%q:{"command":%q,"args":[],"lifecycle":"keep-alive"}}}`
	theirs.files = map[string]string{mcporterFile: fmt.Sprintf(config, shared.name, shared.command)}
	theirs.call = []string{"call", shared.name + "." + echoTool, "message=" + benchValue}
	return []*client{ours, theirs}, theirs.writeFiles()
}
