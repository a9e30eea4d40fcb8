// Package shared is the protocol between patchbay and the holder, the background process that keeps shared servers.
//
// A caller connects to a Unix socket (place.go), and starts the holder if there is none (start_unix.go). It sends one
// line, a Request, and reads one line, a Reply (messages.go). After a request to attach, the connection carries MCP
// with the framing of stdio, and between those lines the holder's own events (session.go). client.go is the caller's
// half, and listener.go the holder's.
package shared

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/proc"
	"patchbay/mcp/config"
)

// Launch is all that decides what a server's process is. Callers share a process only if their launches are equal in
// every field, so a field that is added here keeps processes apart with no further change.
type Launch struct {
	Name string
	// File is that of config.Sharing.
	File    string
	Command string
	Args    []string
	// Env is the whole environment.
	Env envvars.Map
	Dir string
	// Root is the project that the server is told of, or "" if it is told of none.
	Root        string
	Confinement config.Confinement
	// SetByEntry names the variables that a confined server's entry has put in Env. It is sorted.
	SetByEntry []string
}

// NewLaunch describes a local server that has passed trust and has been expanded, with its whole environment.
func NewLaunch(expanded config.Launch, env envvars.Map) Launch {
	launch := Launch{
		Name:        expanded.Name,
		File:        expanded.Sharing.File,
		Command:     expanded.Command,
		Args:        append([]string{}, expanded.Args...),
		Env:         envvars.Map{},
		Dir:         expanded.Dir,
		Confinement: expanded.Confinement,
	}
	maps.Copy(launch.Env, env)
	// A gateway may come to use the process, whoever starts it.
	launch.Env.Set(proc.GatewayMark, "1")
	// The server has no terminal, and the kind that its caller has would keep a shell from sharing with an editor.
	setsTerminal := slices.ContainsFunc(expanded.Env, func(pair config.Pair) bool { return pair.Name == "TERM" })
	if !setsTerminal {
		delete(launch.Env, "TERM")
	}
	if expanded.Roots {
		launch.Root = expanded.Place.Project
	}
	if expanded.Confinement.On {
		for _, pair := range expanded.Env {
			if env.Get(pair.Name) == pair.Value {
				launch.SetByEntry = append(launch.SetByEntry, pair.Name)
			}
		}
		slices.Sort(launch.SetByEntry)
	}
	return launch
}

// Shell returns the variables that the holder takes for the person's own. A confined server's entry has no say in
// them, since they choose the proxy that its hosts are reached through, and certificates that it may read.
func (l Launch) Shell() envvars.Map {
	shell := maps.Clone(l.Env)
	for _, name := range l.SetByEntry {
		delete(shell, name)
	}
	return shell
}

// Equal reports whether one process may serve both launches.
func (l Launch) Equal(other Launch) bool { return reflect.DeepEqual(l, other) }

// Expanded returns the launch as the Hub takes it.
func (l Launch) Expanded() config.Launch {
	spec := config.Spec{
		Name:        l.Name,
		Transport:   config.Stdio,
		Command:     l.Command,
		Args:        l.Args,
		Roots:       l.Root != "",
		Place:       config.Place{Project: l.Root, Dir: l.Dir},
		Confinement: l.Confinement,
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		spec.Env = append(spec.Env, config.Pair{Name: name, Value: l.Env[name]})
	}
	return config.Launch{Spec: spec, Dir: l.Dir}
}

// encode refuses a launch that would not arrive as it is, since two that differ might then share a process.
func (l Launch) encode() (json.RawMessage, error) {
	encoded, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	var decoded Launch
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		return nil, err
	}
	if !l.Equal(decoded) {
		return nil, errors.New("it cannot be shared, since its command, environment or directory is not valid UTF-8")
	}
	return encoded, nil
}
