//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"time"

	testmodel "patchbay/internal/test/model"
)

// route is one way for a client to reach the real servers.
type route struct {
	name   string
	client *client
	// join starts one client as part of a group.
	join func(*group) error
	// isAgent means that the client's own processes are neither gateways nor servers.
	isAgent bool
}

// gatewayRoute is a bare client of one build's gateway.
func gatewayRoute(build candidate, dir string, servers []server) (*route, error) {
	c, err := build.find(dir)
	if err != nil {
		return nil, err
	}
	c.files = map[string]string{patchbayServersFile: serversFile(servers)}
	join := func(g *group) error { return joinByGateway(g, c, servers) }
	return &route{name: build.name + " gateway", client: c, join: join}, c.writeFiles()
}

// agentRoute is an agent that has the configured servers, and must get the tools of the real ones from them.
func agentRoute(agent candidate, dir string, configured, servers []server) (*route, error) {
	c, err := agent.find(dir)
	if err != nil {
		return nil, err
	}
	model := &groupModel{servers: servers}
	address := httptest.NewServer(&testmodel.Model{Script: model.reply, Forget: true, Lenient: true}).URL
	agent.setUp(c, configured, address)
	c.files[patchbayServersFile] = serversFile(servers)
	join := func(g *group) error { return model.join(g, c) }
	return &route{name: agent.name, client: c, join: join, isAgent: true}, c.writeFiles()
}

// agentRoutes has each installed agent twice: on the servers directly, and through this build's gateway.
func agentRoutes(opts options, servers []server) ([]*route, error) {
	gateway := []server{{name: "patchbay", command: thisBuild(opts).program, args: []string{"gateway"}, required: true}}
	var routes []*route
	for _, agent := range []candidate{claudeCode(), codex()} {
		direct, err := agentRoute(agent, opts.built, servers, servers)
		if errors.Is(err, errPeerMissing) {
			continue
		}
		if err != nil {
			return nil, err
		}
		direct.client.logVersion()
		through, err := agentRoute(agent, opts.built, gateway, servers)
		if err != nil {
			return nil, err
		}
		direct.name += ", directly"
		through.name += ", through patchbay"
		routes = append(routes, direct, through)
	}
	return routes, nil
}

// start starts so many clients at once. When the last has its tools it calls then, and after that it ends them all.
// It returns the time until the last had its tools, in ms.
func (r *route) start(size int, then func(*group) error) (float64, error) {
	g, end := newGroup(size)
	defer end()
	started := time.Now()
	for range size {
		go func() {
			if err := r.join(g); err != nil {
				g.fail(err)
			}
		}()
	}
	last, err := g.awaitTools(size)
	if err == nil {
		err = then(g)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", r.name, err)
	}
	return milliseconds(last.Sub(started)), nil
}

// memory is that of the gateways and the servers, in MB.
func (r *route) memory() float64 {
	if r.isAgent {
		return memoryOf(processesBesides(r.client.program))
	}
	return memoryMB()
}
