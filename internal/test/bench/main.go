//go:build linux

// Bench runs patchbay and its peers in turn on the same work, and reports medians and ratios.
// Run it from the repository's root: go run ./internal/test/bench. docs/performance.md has the method.
//
// With -headline it measures several clients on real servers (headline.go).
// With -serve it measures patchbay serve beside LangGraph's server (serve.go).
// With -confinement it measures what confinement adds to a server (confinement.go).
// To compare this tree with an earlier release and nothing else, add -peers=false -baseline BINARY.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"strings"
)

type options struct {
	runs        int
	only        string
	peers       bool
	headline    bool
	serve       bool
	confinement bool
	baseline    string
	// built is the folder with the programs. It is set only inside the namespaces.
	built string
}

func main() {
	log.SetFlags(0)
	var opts options
	flag.IntVar(&opts.runs, "runs", 15, "how many times each client does each work")
	flag.StringVar(&opts.only, "only", "", "do only the works, or routes of the headline, whose name has this `text`")
	flag.BoolVar(&opts.peers, "peers", true, "measure the peers that are on PATH")
	flag.BoolVar(&opts.headline, "headline", false, "measure real servers, in place of those that answer at once")
	flag.BoolVar(&opts.confinement, "confinement", false, "measure what confinement adds, beside sandbox-runtime")
	flag.BoolVar(&opts.serve, "serve", false, "measure patchbay serve beside LangGraph's server, once")
	flag.Func("baseline", "measure this `binary` of patchbay too", func(path string) error {
		absolute, err := filepath.Abs(path)
		opts.baseline = absolute
		return err
	})
	flag.StringVar(&opts.built, "isolated", "", "internal: the `folder` with the programs, once inside the namespace")
	flag.Parse()
	if err := run(opts); err != nil {
		log.Fatal(err)
	}
}

func run(opts options) error {
	if opts.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	if opts.built == "" {
		return buildAndIsolate()
	}
	if err := prepareNamespaces(); err != nil {
		return err
	}
	if opts.confinement {
		return runConfinement(opts)
	}
	if opts.headline {
		return runHeadline(opts)
	}
	if opts.serve {
		return runServe(opts)
	}
	return runWorks(opts)
}

// runWorks measures each work on servers that answer at once.
func runWorks(opts options) error {
	clients, err := installedClients(opts)
	if err != nil {
		return err
	}
	table := report{withBaseline: opts.baseline != ""}
	table.printHead()
	for _, w := range works() {
		if !strings.Contains(w.name, opts.only) {
			continue
		}
		samples, err := measure(w, clients, opts.runs)
		if err != nil {
			return err
		}
		table.printRow(w, clients, samples)
	}
	return nil
}

// measure has the clients take turns at a work, so that all meet the same noise. It returns each one's samples.
func measure(w work, clients []*client, runs int) (map[*client][]float64, error) {
	samples := map[*client][]float64{}
	// Round 0 warms the caches and lets each client do its first-run work.
	for round := range runs + 1 {
		for _, c := range clients {
			args := w.args(c)
			if args == nil {
				continue
			}
			sample, err := w.run(c, args)
			endLeftovers()
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", w.name, c.name, err)
			}
			if round > 0 {
				samples[c] = append(samples[c], sample)
			}
		}
	}
	return samples, nil
}
