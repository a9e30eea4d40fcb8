package changes

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/tool"
)

// Server is what one server lists now.
type Server struct {
	Name  string
	Tools []tool.Definition
	// Unlisted means that its tools are not known, so its part of a snapshot is neither compared nor changed.
	Unlisted bool
}

// Scope says which of a snapshot's servers a run is about.
type Scope int

const (
	// AllServers means that a server which is only in the snapshot has been removed.
	AllServers Scope = iota
	// NamedServer leaves the snapshot's other servers alone.
	NamedServer
	// UnnamedServer is for a URL or a command, whose name is made up. It stands for the snapshot's only server.
	UnnamedServer
)

// Snapshot is a file that records servers' tools, and that is the same on every machine.
type Snapshot struct {
	Path    string
	Scope   Scope
	Secrets *redact.Redactor
	// Project and Home are the folders that the file calls ${PROJECT} and ${HOME}.
	Project, Home string
}

// Compare returns the changes since the snapshot was written, by server.
func (s Snapshot) Compare(servers []Server) (map[string][]Change, error) {
	stored, err := readFile(s.Path)
	if err != nil {
		return nil, err
	}
	if stored.servers == nil {
		return nil, fmt.Errorf("there is no snapshot in %s; add --update to write one", s.Path)
	}
	for _, server := range servers {
		_, isRecorded := stored.servers[s.recordedName(server, stored)]
		if !isRecorded && !server.Unlisted && s.Scope != AllServers {
			names := briefList(slices.Sorted(maps.Keys(stored.servers)))
			const format = "%s has no server %q (it has: %s); add --update to record it"
			return nil, fmt.Errorf(format, s.Path, server.Name, names)
		}
	}
	changes, _ := s.merge(stored, servers)
	return changes, nil
}

// Update records the servers, and returns what Compare would have. It never replaces a file that it cannot read.
func (s Snapshot) Update(servers []Server) (map[string][]Change, error) {
	stored, err := readFile(s.Path)
	if err != nil {
		return nil, err
	}
	changes, merged := s.merge(stored, servers)
	return changes, stored.save(merged)
}

func (s Snapshot) recordedName(server Server, stored file) string {
	if s.Scope == UnnamedServer && len(stored.servers) == 1 {
		return slices.Collect(maps.Keys(stored.servers))[0]
	}
	return server.Name
}

// merge returns the changes, and what the file should hold from now on.
func (s Snapshot) merge(stored file, servers []Server) (map[string][]Change, toolsByServer) {
	writer := speller{clean: s.cleaner()}
	changes := map[string][]Change{}
	merged := toolsByServer{}
	maps.Copy(merged, stored.servers)
	unseen := maps.Clone(stored.servers)
	for _, server := range servers {
		name := s.recordedName(server, stored)
		delete(unseen, name)
		if server.Unlisted {
			continue
		}
		merged[name] = writer.portable(server.Tools)
		if before, ok := stored.servers[name]; ok {
			// What is a path or a secret here may have been ordinary text where the file was written.
			changes[server.Name] = Compare(writer.portable(before), merged[name])
		} else {
			changes[server.Name] = []Change{{Kind: Added, Message: "was added"}}
		}
	}
	if s.Scope == AllServers {
		for name := range unseen {
			delete(merged, name)
			changes[name] = []Change{{Kind: Removed, Breaking: true, Message: "was removed"}}
		}
	}
	return changes, merged
}

// portable returns tools as a snapshot has them. Icons and _meta are left out, since they hold pictures and build
// numbers. Only the part of _meta that hides a tool from models stays.
func (s speller) portable(tools []tool.Definition) []tool.Definition {
	portable := make([]tool.Definition, 0, len(tools))
	for _, definition := range tools {
		members := map[string]string{}
		for key, value := range jsontext.Members(gjson.Parse(definition.Raw)) {
			switch key {
			case "_meta", "icons":
			case "inputSchema", "outputSchema":
				members[key] = s.write(value, inSchema)
			default:
				members[s.text(key)] = s.write(value, inData)
			}
		}
		if definition.AppOnly {
			members["_meta"] = `{"ui":{"visibility":["app"]}}`
		}
		// The tool has been parsed once already, and has kept its name and its depth.
		cleaned, _ := tool.ParseDefinition(gjson.Parse(sortedObject(members)))
		portable = append(portable, cleaned)
	}
	return portable
}

// cleaner returns a function that takes the secrets and this machine's folders out of a text.
func (s Snapshot) cleaner() func(string) string {
	names := map[string]string{}
	folders := []struct{ path, name string }{{path: s.Home, name: "${HOME}"}, {path: s.Project, name: "${PROJECT}"}}
	for _, folder := range folders {
		if filepath.IsAbs(folder.path) && filepath.Dir(folder.path) != folder.path {
			names[folder.path] = folder.name
			names[filepath.ToSlash(folder.path)] = folder.name
			names[textfile.Resolve(folder.path)] = folder.name
		}
	}
	longestFirst := slices.SortedFunc(maps.Keys(names), func(a, b string) int { return len(b) - len(a) })
	return func(text string) string {
		if s.Secrets != nil {
			text = s.Secrets.String(text)
		}
		for _, token := range redact.Tokens(text) {
			text = strings.ReplaceAll(text, token, redact.Mask("token"))
		}
		for _, folder := range longestFirst {
			text = replaceFolder(text, folder, names[folder])
		}
		return text
	}
}

// replaceFolder replaces a folder where it starts a path, so that /app leaves /apple and example.com/app alone.
func replaceFolder(text, folder, name string) string {
	pieces := strings.Split(text, folder)
	var replaced strings.Builder
	replaced.WriteString(pieces[0])
	for _, piece := range pieces[1:] {
		before, _ := utf8.DecodeLastRuneInString(replaced.String())
		after, _ := utf8.DecodeRuneInString(piece)
		if isInName(before) || isInName(after) {
			replaced.WriteString(folder)
		} else {
			replaced.WriteString(name)
		}
		replaced.WriteString(piece)
	}
	return replaced.String()
}

func isInName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-}", r)
}
