package footprint

import (
	"context"
	"os"
	"strconv"
	"strings"
)

// Supported says whether this system can be measured.
const Supported = true

// These are places in /proc/PID/stat, counted from the field after the command's name.
const (
	stateField    = 0
	parentField   = 1
	groupField    = 2
	residentField = 21
)

// Namespace is equal for two processes of one machine if a process id means the same to both.
func Namespace() string {
	// A system that does not tell has only one.
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return namespace
}

func listProcesses(ctx context.Context) []process {
	// Without /proc there is nothing to measure.
	entries, _ := os.ReadDir("/proc")
	var processes []process
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil || ctx.Err() != nil {
			continue
		}
		if p, runs := parseStat(id, readProc(id, "stat")); runs {
			processes = append(processes, p)
		}
	}
	return processes
}

// readProc returns "" for a process that has just ended, or that keeps the file to itself.
func readProc(id int, name string) string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/" + name)
	return string(text)
}

func parseStat(id int, stat string) (process, bool) {
	const zombie = "Z"
	// The command's name is in parentheses, and may itself hold both those and spaces.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= residentField || fields[stateField] == zombie {
		return process{}, false
	}
	return process{
		id:            id,
		parent:        int(number(fields[parentField])),
		group:         int(number(fields[groupField])),
		residentBytes: number(fields[residentField]) * int64(os.Getpagesize()),
	}, true
}

// bytesOf prefers the proportional size, which divides each shared page among its users. Those sizes can be added up,
// whereas resident sizes would count the code of Node once for each server.
func bytesOf(p process) int64 {
	if bytes, found := readSize(p.id, "smaps_rollup", "Pss"); found {
		return bytes
	}
	// A process in a sandbox keeps that to itself. The nearest figure is that of the pages which belong to no file.
	if bytes, found := readSize(p.id, "status", "RssAnon"); found {
		return bytes
	}
	return p.residentBytes
}

// readSize reads a line such as "Pss:  120 kB".
func readSize(id int, file, label string) (int64, bool) {
	_, rest, _ := strings.Cut(readProc(id, file), "\n"+label+":")
	kibibytes, _, found := strings.Cut(rest, "kB")
	return number(strings.TrimSpace(kibibytes)) << 10, found
}

// number reads a field that the kernel has written, which is always a number.
func number(field string) int64 {
	value, _ := strconv.ParseInt(field, 10, 64)
	return value
}
