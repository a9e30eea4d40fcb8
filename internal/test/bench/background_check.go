//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// staleAge is older than any list that a gateway leaves unchecked.
	staleAge          = 24 * time.Hour
	checkPollInterval = 100 * time.Millisecond
)

// rememberedLists finds the files of patchbay's remembered lists. Each one's time says when it was last checked.
func (c *client) rememberedLists() []string {
	pattern := filepath.Join(c.home, ".deepagents/.state/patchbay/lists/*.json")
	files, _ := filepath.Glob(pattern) // The pattern is sound.
	return files
}

// setLastCheck decides whether a check is due, which would otherwise depend on how long the other routes took.
func (c *client) setLastCheck(when time.Time) error {
	for _, file := range c.rememberedLists() {
		if err := os.Chtimes(file, when, when); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) listsCheckedSince(since time.Time) int {
	count := 0
	for _, file := range c.rememberedLists() {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(since) {
			count++
		}
	}
	return count
}

// checkCost is what a group's gateways and servers spend on checking every list.
type checkCost struct {
	took, cpu time.Duration
	peakMB    float64
	// started has the /proc folder of each server that was seen running.
	started map[string]bool
}

// reportCheck starts a group whose remembered lists are all due for a check.
func reportCheck(r *route, servers []server) error {
	if len(r.client.rememberedLists()) != len(servers) {
		return errors.New("the gateway did not remember one list for each server")
	}
	if err := r.client.setLastCheck(time.Now().Add(-staleAge)); err != nil {
		return err
	}
	cost := checkCost{started: map[string]bool{}}
	untilTools, err := r.start(groupSize, func(g *group) error { return cost.observe(g, r.client, servers) })
	if err != nil {
		return err
	}
	fmt.Printf("With every list due for a check, four at once had their tools in %.0f ms. ", untilTools)
	fmt.Printf("The check then started %d servers in %.1f s, for %.1f s of CPU time and a peak of %.0f MB in all.\n\n",
		len(cost.started), cost.took.Seconds(), cost.cpu.Seconds(), cost.peakMB)
	return nil
}

// observe returns when every list has been checked, and no server is left running.
func (cost *checkCost) observe(g *group, c *client, servers []server) error {
	start := time.Now()
	cpuBefore := cpuWithChildren()
	for g.ctx.Err() == nil {
		time.Sleep(checkPollInterval)
		cost.peakMB = max(cost.peakMB, memoryMB())
		running := processesOf(servers...)
		for _, folder := range running {
			cost.started[folder] = true
		}
		if len(running) == 0 && c.listsCheckedSince(start) == len(servers) {
			cost.took = time.Since(start)
			cost.cpu = cpuWithChildren() - cpuBefore
			return nil
		}
	}
	return errors.New("the background check did not end")
}
