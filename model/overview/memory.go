package overview

import (
	"fmt"
	"slices"

	"patchbay/internal/presence"
	"patchbay/internal/sys/footprint"
	"patchbay/ui"
)

// memoryWidth is that of the longest size, and of the column's name.
const memoryWidth = len("999 MB")

// usages holds the last measurement of each process tree, by its root.
type usages map[int]footprint.Usage

// total adds up the memory of processes, and counts a shared one once. It is "" if none has been measured.
func (u usages) total(processes ...presence.Process) string {
	var bytes int64
	for _, pid := range distinctPIDs(processes) {
		bytes += u[pid].Bytes
	}
	return memorySize(bytes)
}

// memorySize has few digits, since finer ones would change at each measurement.
func memorySize(bytes int64) string {
	const (
		megabyte = 1_000_000
		gigabyte = 1000 * megabyte
	)
	switch {
	case bytes <= 0:
		return ""
	case bytes < gigabyte:
		return fmt.Sprintf("%d MB", max(bytes/megabyte, 1))
	case bytes/gigabyte < 9:
		return fmt.Sprintf("%.1f GB", float64(bytes)/gigabyte)
	default:
		return fmt.Sprintf("%d GB", bytes/gigabyte)
	}
}

// describe says all that is known of a process.
func (u usages) describe(process presence.Process) ui.Line {
	parts := []ui.Line{{ui.Text(fmt.Sprint(process.PID))}}
	if usage, isMeasured := u[process.PID]; isMeasured {
		size := ui.Line{ui.Text(memorySize(usage.Bytes))}
		if usage.Processes > 1 {
			size = append(size, ui.Muted(fmt.Sprintf(" in %d processes", usage.Processes)))
		}
		parts = append(parts, size)
	}
	if process.Shared {
		parts = append(parts, ui.Line{ui.Accent("shared")})
	}
	return ui.Join(parts...)
}

func processesOf(clients []presence.Client) []presence.Process {
	var processes []presence.Process
	for _, client := range clients {
		processes = append(processes, client.Processes...)
	}
	return processes
}

// distinctPIDs returns the known process ids in order.
func distinctPIDs(processes []presence.Process) []int {
	var pids []int
	for _, process := range processes {
		if process.PID > 0 {
			pids = append(pids, process.PID)
		}
	}
	slices.Sort(pids)
	return slices.Compact(pids)
}
