//go:build !linux && !darwin

package footprint

import "context"

// Supported says whether this system can be measured.
const Supported = false

// Namespace is equal for two processes of one machine if a process id means the same to both.
func Namespace() string { return "" }

func listProcesses(context.Context) []process { return nil }

func bytesOf(p process) int64 { return p.residentBytes }
