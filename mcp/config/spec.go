// Package config finds, reads, checks and edits .mcp.json files.
//
// Sources finds the files and parses each into entries. An Entry holds a Spec, which says how to reach the server and
// still has its ${VAR} references. Only when a server may start is its Spec expanded into a Launch. A Draft is a server
// that is not in a file yet, and Text edits a file without touching its comments or its layout.
package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/shellwords"
)

// Transport is how a server is reached.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
	SSE   Transport = "sse"
)

// Pair is one header or environment variable.
type Pair struct{ Name, Value string }

// Place is where a server runs and what its relative paths start from.
type Place struct {
	// Project is the value of ${workspaceFolder}.
	Project string
	// User is the person's home directory.
	User string
	// Base is what a relative cwd or envFile starts from.
	Base string
	// Dir is the working directory when there is no cwd.
	Dir string
	// OwnDir means that patchbay creates Dir.
	OwnDir bool
}

// Retry is how a server that has failed is tried again. Its zero value backs off, and never gives up.
type Retry struct {
	Off         bool
	MaxAttempts int
	Delay       time.Duration
}

// Spec is how to reach one server, with its ${VAR} references still in place.
// It does not know which file it came from.
type Spec struct {
	Name      string
	Transport Transport
	Filter    Filter
	Roots     bool
	Place     Place
	// Timeout, if not zero, is the entry's own limit on a call.
	Timeout time.Duration
	// StartTimeout, if not zero, is the entry's own limit on the start.
	StartTimeout time.Duration
	Sharing      Sharing
	Confinement  Confinement
	// StartWithClient makes a gateway start the server at once, and not at its first request.
	StartWithClient bool

	Command string
	Args    []string
	Env     []Pair
	Cwd     string
	EnvFile string
	// Verbatim means that neither references nor "~" expand in Command and Args.
	Verbatim bool

	URL     string
	Headers []Pair
	// NeedsLogin is set by "auth": "oauth".
	NeedsLogin bool
	OAuth      OAuth
	// LoginCommand is the command that logs in, for a server that has no name to do that by.
	LoginCommand string
	// NoFallback means that SSE is not tried when HTTP fails.
	NoFallback bool
	Retry      Retry
}

// Identity is equal for two specs when a running server would not differ between them.
// It is a digest of the Go syntax of the spec, which differs between releases, so it must never be stored.
func (s Spec) Identity() string {
	s.Filter = Filter{}
	return jsontext.Digest(fmt.Sprintf("%#v", s))
}

// Target returns the server's address, or its command as a shell would read it.
func (s Spec) Target() string {
	if s.Remote() {
		return s.URL
	}
	return shellwords.Join(append([]string{s.Command}, s.Args...))
}

// Remote reports whether the server is reached over the network.
func (s Spec) Remote() bool { return s.Transport != Stdio }

// InOwnDir reports whether the server starts in a folder of its own, which patchbay makes.
func (s Spec) InOwnDir() bool { return !s.Remote() && s.Place.OwnDir && s.Cwd == "" }

// IsGateway reports whether the server is evidently patchbay's own gateway.
func (s Spec) IsGateway() bool {
	return programName(s.Command) == "patchbay" && slices.Contains(s.Args, "gateway")
}

func programName(command string) string { return strings.TrimSuffix(filepath.Base(command), ".exe") }

// HasAuthorization reports whether the config sets an Authorization header.
func (s Spec) HasAuthorization() bool {
	return slices.ContainsFunc(s.Headers, func(h Pair) bool { return strings.EqualFold(h.Name, "Authorization") })
}

// Scope is the kind of file that an entry came from.
type Scope string

// The scopes, lowest first.
const (
	User    Scope = "user"
	Project Scope = "project"
	// Connector is a file in the folder that --agent names.
	Connector Scope = "agent"
	// Explicit is the file that --mcp-config names.
	Explicit Scope = "flag"
	// AdHoc is a server that the command line gives by its address or its command. It is in no file.
	AdHoc Scope = "ad hoc"
	// Local names Sources.LocalFile as the place to add a server. Once there, its scope is User.
	Local Scope = "local"
)

// Entry is one member of a file's server map, usable or not.
type Entry struct {
	Spec
	Scope Scope
	Path  string
	Line  int
	// ShortName is set for a plugin's server, whose full name is too long for a column or a tab.
	ShortName string
	// Raw is the definition as compact JSON.
	Raw         string
	Fingerprint string
	Disabled    bool
	// Prefix, if not nil, goes before the names of its tools in place of "{server}_".
	Prefix *string
	// Required means that its agent does not run without it.
	Required bool
	// CallTimeout, if not zero, replaces the general one.
	CallTimeout time.Duration
	// Ambiguous lists the arguments that hold a relative path, in a server of the person's own that has no cwd.
	// Such a server does not start.
	Ambiguous []string
	// Ignored lists the fields that patchbay does not read.
	Ignored  []string
	Warnings []string
	// Err says why the entry is refused.
	Err error
	// FaultInRestriction means that Err is about a field that hides tools or switches the server off.
	FaultInRestriction bool
}

// File is one place where servers may be defined.
type File struct {
	Path  string
	Scope Scope
	Found bool
	// Blank means that the file was found, with nothing in it.
	Blank   bool
	Entries []Entry
	Err     error
}
