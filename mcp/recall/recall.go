// Package recall keeps the arguments of the person's tool calls for later runs, without their secrets.
//
// All servers share one record, which is bounded as a whole. Nothing is read until a tool's calls are asked for.
package recall

import (
	"slices"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
)

const (
	maxCallsOfTool = 20
	maxCallBytes   = 32 << 10
	maxTotalBytes  = 512 << 10
	// callOverhead charges a call for its other fields, so that empty ones are bounded too.
	callOverhead = 192
)

// Call is one earlier call.
type Call struct {
	// Arguments is a JSON object.
	Arguments string `json:"arguments"`
	// Omitted has the path of each secret that was left out of the arguments.
	Omitted []string `json:"omitted,omitempty"`
}

func (c Call) size() int {
	size := len(c.Arguments) + callOverhead
	for _, path := range c.Omitted {
		size += len(path)
	}
	return size
}

type storedCall struct {
	Call
	// Tool is a digest of the tool's name and of which server has it.
	Tool string `json:"tool"`
}

// Store is one run's access to the record. Its methods read and write the disk.
type Store struct {
	record  settings.Record[[]storedCall]
	project string
	secrets *redact.Redactor
}

// NewStore returns the store of a run in a project. It touches no file.
func NewStore(home settings.Home, project string, secrets *redact.Redactor) Store {
	record := settings.Record[[]storedCall]{Path: home.StatePath("calls.json")}
	return Store{record: record, project: project, secrets: secrets}
}

// key tells servers of one name apart by the file that defines them, so their calls outlast an edit of the entry.
// A server that is in no file is known by its definition and the project.
func (s Store) key(entry config.Entry, toolName string) string {
	parts := []string{entry.Origin(), entry.Name, toolName}
	if entry.Scope == config.AdHoc {
		parts = append(parts, s.project)
	}
	return jsontext.Digest(jsontext.List(parts))
}

// Load lists the calls of a tool, oldest first.
func (s Store) Load(entry config.Entry, definition tool.Definition) ([]Call, error) {
	stored, err := s.record.Load()
	if err != nil {
		return nil, err
	}
	key := s.key(entry, definition.Name)
	filter := newFilter(s.secrets, definition.Schema)
	var calls []Call
	for _, candidate := range stored {
		if candidate.Tool != key || tool.CheckObject(candidate.Arguments) != nil {
			continue
		}
		// This run may know of secrets that the earlier one did not.
		call := filter.apply(candidate.Arguments)
		call.Omitted = slices.Concat(candidate.Omitted, call.Omitted)
		calls = append(calls, call)
	}
	return calls, nil
}

// Add keeps a call as the latest of its tool, unless it is very large.
func (s Store) Add(entry config.Entry, definition tool.Definition, arguments string) error {
	if len(arguments) > maxCallBytes {
		return nil
	}
	call := newFilter(s.secrets, definition.Schema).apply(arguments)
	added := storedCall{Call: call, Tool: s.key(entry, definition.Name)}
	return s.record.Update(func(stored *[]storedCall) {
		others := slices.DeleteFunc(*stored, func(old storedCall) bool {
			isRepeated := old.Tool == added.Tool && old.Arguments == added.Arguments
			return isRepeated || len(s.secrets.MaskedIn(old.Arguments)) > 0
		})
		*stored = withinLimits(append(others, added))
	})
}

// withinLimits drops the oldest calls of a tool that has too many, and then the oldest of all.
func withinLimits(calls []storedCall) []storedCall {
	var kept []storedCall
	counts := map[string]int{}
	size := 0
	for _, call := range slices.Backward(calls) {
		counts[call.Tool]++
		if counts[call.Tool] > maxCallsOfTool {
			continue
		}
		size += call.size()
		if size > maxTotalBytes {
			break
		}
		kept = append(kept, call)
	}
	slices.Reverse(kept)
	return kept
}
