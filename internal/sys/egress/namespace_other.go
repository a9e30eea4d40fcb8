//go:build !linux

package egress

import "os/exec"

// Gate is a process's one way out of its network namespace. Only Linux has those.
type Gate struct{}

func errNotLinux() error { return &UnavailableError{Reason: "only Linux has those"} }

// Prepare fails on this system.
func Prepare(*exec.Cmd, Options) (*Gate, error) { return nil, errNotLinux() }

// Enter fails on this system.
func Enter() error { return errNotLinux() }

// Explain returns err.
func (*Gate) Explain(err error) error { return err }

// Open fails on this system.
func (*Gate) Open() error { return errNotLinux() }

// Close does nothing.
func (*Gate) Close() {}
