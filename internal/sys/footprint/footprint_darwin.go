package footprint

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// Supported says whether this system can be measured.
const Supported = true

// Namespace is equal for two processes of one machine if a process id means the same to both.
func Namespace() string { return "" }

// listProcesses asks ps, since the system's own call for another process's memory needs cgo.
func listProcesses(ctx context.Context) []process {
	ps := exec.CommandContext(ctx, "/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "rss=")
	// If ps fails, nothing is measured.
	table, _ := ps.Output()
	var processes []process
	for row := range strings.Lines(string(table)) {
		var p process
		var kibibytes int64
		if _, err := fmt.Sscan(row, &p.id, &p.parent, &p.group, &kibibytes); err == nil {
			p.residentBytes = kibibytes << 10
			processes = append(processes, p)
		}
	}
	return processes
}

func bytesOf(p process) int64 { return p.residentBytes }
