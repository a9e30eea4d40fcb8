// Package footprint measures the memory of a process together with all that it has started. The process that a
// program starts is often only a wrapper, such as npx or uvx, around the one that does the work.
package footprint

import "context"

// Usage is what a tree of processes takes.
type Usage struct {
	Processes int
	Bytes     int64
}

// process is a row of the system's table of processes.
type process struct {
	id, parent, group int
	residentBytes     int64
}

// Measure returns the usage of the tree below each root. It leaves out a root that does not run, and on a system that
// is not Supported it leaves out all.
func Measure(ctx context.Context, roots []int) map[int]Usage {
	if len(roots) == 0 {
		return nil
	}
	usages := map[int]Usage{}
	for root, tree := range trees(listProcesses(ctx), roots) {
		usage := Usage{Processes: len(tree)}
		for _, member := range tree {
			usage.Bytes += bytesOf(member)
		}
		usages[root] = usage
	}
	return usages
}

// trees gives each process to the nearest root above it, so that none is counted twice.
func trees(processes []process, roots []int) map[int][]process {
	byID := make(map[int]process, len(processes))
	for _, p := range processes {
		byID[p.id] = p
	}
	members := map[int][]process{}
	for _, root := range roots {
		if _, runs := byID[root]; runs {
			members[root] = nil
		}
	}
	for _, p := range processes {
		if root, found := rootOf(p, byID, members); found {
			members[root] = append(members[root], p)
		}
	}
	return members
}

// rootOf also goes by the process group, which is all that ties an orphan to its root.
func rootOf(p process, byID map[int]process, roots map[int][]process) (int, bool) {
	// The table is not read at one instant, so its parents could form a loop.
	for range len(byID) {
		for _, candidate := range []int{p.id, p.group} {
			if _, isRoot := roots[candidate]; isRoot {
				return candidate, true
			}
		}
		parent, found := byID[p.parent]
		if !found || parent.id == p.id {
			break
		}
		p = parent
	}
	return 0, false
}
