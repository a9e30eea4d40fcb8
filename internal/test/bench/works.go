//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const (
	// workTimeout leaves room for dcode, which needs many seconds to import its modules on a busy machine.
	workTimeout = 3 * time.Minute
	// settleDelay lets a panel finish starting before its memory or its idling is read.
	settleDelay = time.Second
	idleTime    = 5 * time.Second
)

// sampler does a work once, and returns its figure.
type sampler func(c *client, args []string) (float64, error)

// work is one row of the report.
type work struct {
	name     string
	decimals int
	args     func(*client) []string
	run      sampler
}

func works() []work {
	panel := func(c *client) []string { return c.panel }
	list := func(c *client) []string { return c.list }
	call := func(c *client) []string { return c.call }
	headless := func(c *client) []string { return c.headless }
	return []work{
		{name: "First frame in a pty, ms", args: panel, run: inPanel((*session).firstFrame)},
		{name: "Start until 10 servers have listed, ms", args: panel, run: inPanel((*session).allListed)},
		{name: "Memory with helpers (PSS), MB", args: panel, run: inPanel(settled(memoryMB))},
		{name: "Idle CPU, %", decimals: 2, args: panel, run: inPanel(settled(idleCPU))},
		{name: "`mcp list`, ms", args: list, run: timed(serverCount, "s9")},
		{name: "`mcp call`, ms", args: call, run: timed(0, benchValue)},
		{name: "`-n` with one tool call, ms", args: headless, run: timed(1, benchValue)},
	}
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// timed is a command's time to its exit. It must print want, and have had so many servers list their tools.
func timed(lists int, want string) sampler {
	return func(c *client, args []string) (float64, error) {
		_ = os.Remove(c.listed())
		// A pipe would be held open by any server that the client leaves behind.
		output, err := os.Create(c.listed() + ".out")
		if err != nil {
			return 0, err
		}
		defer output.Close()
		cmd := c.command(args)
		cmd.Stdout = output
		cmd.Stderr = output

		start := time.Now()
		err = runWithTimeout(cmd)
		took := time.Since(start)

		text, _ := os.ReadFile(output.Name())
		if err != nil || !strings.Contains(string(text), want) || len(c.listings()) < lists {
			return 0, errors.Join(err, fmt.Errorf("it did not do the work:\n%s", text))
		}
		return milliseconds(took), nil
	}
}

func runWithTimeout(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	timer := time.AfterFunc(workTimeout, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	return cmd.Wait()
}

// listings is when each server first listed its tools, by the servers' own clocks.
func (c *client) listings() []time.Time {
	var times []time.Time
	text, _ := os.ReadFile(c.listed()) // The file is missing until a server has listed.
	for field := range strings.FieldsSeq(string(text)) {
		if nanos, err := strconv.ParseInt(field, 10, 64); err == nil {
			times = append(times, time.Unix(0, nanos))
		}
	}
	return times
}
