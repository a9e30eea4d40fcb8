//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const groupSize = 4

// figures are one route's samples.
type figures struct {
	// first is the time of one client in a home that has never been used.
	first                   float64
	alone, together, memory []float64
}

// runHeadline measures what people wait for, and what it costs them, when several clients use the same real servers.
func runHeadline(opts options) error {
	servers, err := realServers(opts.built)
	if err != nil {
		return err
	}
	routes, err := headlineRoutes(opts, servers)
	if err != nil {
		return err
	}
	routes = slices.DeleteFunc(routes, func(r *route) bool { return !strings.Contains(r.name, opts.only) })
	if len(routes) == 0 {
		return fmt.Errorf("no route's name has %q", opts.only)
	}
	if err := warmCaches(opts, servers); err != nil {
		return err
	}
	results, err := measureRoutes(routes, opts.runs)
	if err != nil {
		return err
	}
	printRoutes(routes, results)
	if routes[0].client.role == current {
		if err := reportCheck(routes[0], servers); err != nil {
			return err
		}
	}
	return reportSharedCall(opts, servers[0])
}

// headlineRoutes lists this build's gateway first, and the baseline's next.
func headlineRoutes(opts options, servers []server) ([]*route, error) {
	builds := []candidate{thisBuild(opts)}
	if opts.baseline != "" {
		builds = append(builds, earlierBuild(opts))
	}
	var routes []*route
	for _, build := range builds {
		r, err := gatewayRoute(build, opts.built, servers)
		if err != nil {
			return nil, err
		}
		r.client.logVersion()
		routes = append(routes, r)
	}
	if !opts.peers {
		return routes, nil
	}
	agents, err := agentRoutes(opts, servers)
	return append(routes, agents...), err
}

// warmCaches starts the servers from a home of its own, so that no route is the first to read them from the disk.
func warmCaches(opts options, servers []server) error {
	r, err := gatewayRoute(thisBuild(opts), opts.built, servers)
	if err != nil {
		return err
	}
	_, err = r.start(1, (*group).useServer)
	return err
}

// measureRoutes has the routes take turns, so that all meet the same noise.
func measureRoutes(routes []*route, runs int) ([]figures, error) {
	results := make([]figures, len(routes))
	for i, r := range routes {
		// The pause lets a client save what it has learned.
		first, err := r.start(1, settle)
		if err != nil {
			return nil, err
		}
		results[i].first = first
	}
	for range runs {
		for i, r := range routes {
			if err := results[i].addSample(r); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

func settle(*group) error {
	time.Sleep(settleDelay)
	return nil
}

func (f *figures) addSample(r *route) error {
	if err := r.client.setLastCheck(time.Now()); err != nil {
		return err
	}
	alone, err := r.start(1, func(*group) error { return nil })
	if err != nil {
		return err
	}
	together, err := r.start(groupSize, func(g *group) error {
		if err := g.useServer(); err != nil {
			return err
		}
		time.Sleep(settleDelay)
		f.memory = append(f.memory, r.memory())
		return nil
	})
	f.alone = append(f.alone, alone)
	f.together = append(f.together, together)
	return err
}

func printRoutes(routes []*route, results []figures) {
	printTitles([]string{
		"Until all tools", "First ever start, ms", "One client, ms", "Four at once, ms", "Gateways and servers, MB",
	})
	for i, r := range routes {
		f := results[i]
		cells := []string{r.name}
		for _, figure := range []float64{f.first, median(f.alone), median(f.together), median(f.memory)} {
			cells = append(cells, fmt.Sprintf("%.0f", figure))
		}
		printCells(cells)
	}
	comparesBuilds := len(routes) > 1 && routes[1].client.role == baseline
	if comparesBuilds {
		ours := results[0]
		earlier := results[1]
		printCells([]string{
			"Baseline ÷ patchbay",
			ratio(earlier.first, ours.first, 1),
			ratio(median(earlier.alone), median(ours.alone), 1),
			ratio(median(earlier.together), median(ours.together), 1),
			ratio(median(earlier.memory), median(ours.memory), 1),
		})
	}
	fmt.Println()
}
