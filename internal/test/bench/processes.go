//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// clientProcesses lists the /proc folders of the client and its helpers. They are all of this PID namespace but the
// servers and its first process.
func clientProcesses() []string {
	var folders []string
	all, _ := filepath.Glob("/proc/[0-9]*") // The pattern is sound.
	for _, folder := range all {
		program, err := os.Readlink(folder + "/exe")
		if err == nil && folder != "/proc/1" && filepath.Base(program) != serverProgram {
			folders = append(folders, folder)
		}
	}
	return folders
}

// numberAfter reads the number that follows label in a file, and is 0 for a process that has just gone.
func numberAfter(path, label string) float64 {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), label)
	first, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	number, _ := strconv.ParseFloat(first, 64)
	return number
}

func memoryMB() float64 { return memoryOf(clientProcesses()) }

// processesBesides is clientProcesses without those that run one program.
func processesBesides(program string) []string {
	resolved, _ := filepath.EvalSymlinks(program) // No process runs a program that is missing.
	return slices.DeleteFunc(clientProcesses(), func(folder string) bool {
		running, _ := os.Readlink(folder + "/exe")
		return running == resolved
	})
}

// processesOf lists the /proc folders of the processes that run any of the servers.
func processesOf(servers ...server) []string {
	var folders []string
	for _, folder := range clientProcesses() {
		commandLine, _ := os.ReadFile(folder + "/cmdline") // It is empty for a process that has just gone.
		for _, s := range servers {
			if strings.Contains(string(commandLine), s.command) {
				folders = append(folders, folder)
				break
			}
		}
	}
	return folders
}

// memoryOf is the processes' proportional set size in MB, which counts a shared page once.
func memoryOf(folders []string) float64 {
	var total float64
	for _, folder := range folders {
		total += numberAfter(folder+"/smaps_rollup", "\nPss:") * 1024 / 1e6
	}
	return total
}

func nanosOnCPU() float64 {
	var total float64
	for _, folder := range clientProcesses() {
		threads, _ := filepath.Glob(folder + "/task/*/schedstat")
		for _, thread := range threads {
			total += numberAfter(thread, "")
		}
	}
	return total
}

// cpuWithChildren is the CPU time of the client's processes, and of all the children that they have waited for.
func cpuWithChildren() time.Duration {
	const (
		tick = 10 * time.Millisecond
		// These fields after the program's name are utime, stime, cutime and cstime.
		firstTime, lastTime = 11, 14
	)
	var total time.Duration
	for _, folder := range clientProcesses() {
		stat, _ := os.ReadFile(folder + "/stat")
		_, afterName, _ := strings.Cut(string(stat), ") ")
		fields := strings.Fields(afterName)
		if len(fields) <= lastTime {
			continue
		}
		for _, field := range fields[firstTime : lastTime+1] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

// idleCPU is in percent of one core.
func idleCPU() float64 {
	before := nanosOnCPU()
	time.Sleep(idleTime)
	return 100 * max(nanosOnCPU()-before, 0) / float64(idleTime)
}

// endLeftovers kills and reaps the rest of this PID namespace, all of which this program started.
func endLeftovers() {
	for {
		all, _ := filepath.Glob("/proc/[0-9]*")
		for _, folder := range all {
			if pid, _ := strconv.Atoi(filepath.Base(folder)); pid != 1 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		if _, err := syscall.Wait4(-1, nil, 0, nil); errors.Is(err, syscall.ECHILD) {
			return
		}
	}
}
