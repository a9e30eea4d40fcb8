package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/text/expand"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/shellwords"
)

// emptyReference expands to nothing, in dcode too. The files have no escape, so it stands between characters that
// would otherwise start a reference.
const emptyReference = "${PATCHBAY_NOTHING:-}"

// NewAdHoc describes the server that a command line gives by its address or its command. References expand in the
// address, env and headers, as they do in a file. The command has been through a shell, so it is taken as it is.
func NewAdHoc(target, env, headers []string) (Entry, error) {
	env = slices.Clone(env)
	for i, variable := range env {
		// As with docker, a bare name passes on the person's own variable.
		if expand.IsName(variable) {
			env[i] = variable + "=${" + variable + "}"
		}
	}
	for len(target) > 1 && isAssignment(target[0]) {
		env = append(env, escapeReferences(target[0]))
		target = target[1:]
	}
	if len(target) == 0 || strings.TrimSpace(target[0]) == "" {
		return Entry{}, errors.New("give the server's command after --")
	}
	written := slices.Clone(target)
	if !IsURL(target[0]) {
		for i, word := range target {
			written[i] = escapeReferences(word)
		}
	}
	definition, err := define(written, env, headers)
	if err != nil {
		return Entry{}, err
	}
	entry, err := Draft{Name: adHocName(target), Definition: definition}.Entry()
	if err != nil {
		return Entry{}, err
	}
	entry.Scope = AdHoc
	// The warnings are about how a file is written.
	entry.Warnings = nil
	// Its name is only derived, and so gives it no right to the login of a configured server.
	entry.OAuth.Isolated = entry.Remote()
	if !entry.Remote() {
		entry.Command = target[0]
		entry.Args = target[1:]
		entry.Verbatim = true
	}
	return entry, entry.CheckAddress()
}

// escapeReferences writes a word so that it expands to itself. OpenCode's {env:NAME} counts too, since saving a draft
// turns that into a reference.
func escapeReferences(word string) string {
	word = strings.ReplaceAll(word, "${", "$"+emptyReference+"{")
	return strings.ReplaceAll(word, "{env:", "{"+emptyReference+"env:")
}

// adHocName suggests a name from the words that hold no secret, since a name is shown and becomes part of file names.
func adHocName(target []string) string {
	if IsURL(target[0]) {
		return suggestName(target)
	}
	masked := Spec{Args: target}.Masked().Args
	var words []string
	for i, word := range target {
		if word == masked[i] && !strings.Contains(word, "=") {
			words = append(words, word)
		}
	}
	if words == nil {
		return MendName("")
	}
	return suggestName(words)
}

// AdHocFile puts the entry in a file that is on no disk. The server runs in the working directory.
func (s Sources) AdHocFile(entry Entry) File {
	entry.Place = s.place(AdHoc, entry.Name)
	entry.LoginCommand = entry.Advice("login")
	return File{Scope: AdHoc, Found: true, Entries: []Entry{entry}}
}

// ReadNamed reads a file, and keeps only the entries of some names.
func (s Sources) ReadNamed(path string, scope Scope, names []string) File {
	file := s.readFile(path, scope)
	isOther := func(entry Entry) bool { return !slices.Contains(names, entry.Name) }
	file.Entries = slices.DeleteFunc(file.Entries, isOther)
	return file
}

// AsDraft returns an ad hoc entry as it is saved for a scope. A local server keeps the folder that it runs in, since
// a command such as "npm start" depends on it without showing that.
func (e Entry) AsDraft(name string, scope Scope) Draft {
	draft := Draft{Name: name, Definition: e.Raw}
	if e.Remote() {
		return draft
	}
	cwd := escapeReferences(e.Place.Dir)
	if relative, err := filepath.Rel(e.Place.Project, e.Place.Dir); err == nil && scope == Project {
		cwd = "${workspaceFolder}/" + escapeReferences(filepath.ToSlash(relative))
		cwd = strings.TrimSuffix(cwd, "/.")
	}
	return draft.With("cwd", jsontext.Quote(cwd))
}

// Origin tells apart the servers that have one name: by their file, or else by what they reach.
func (e Entry) Origin() string {
	switch {
	case e.Scope != AdHoc:
		return e.Path
	case e.Remote():
		return e.URL
	default:
		return e.Target() + "\n" + e.Place.Dir
	}
}

// CommandLine writes `patchbay mcp VERB` for this server and some more arguments, as a POSIX shell reads it.
// The server's own credentials are masked, since such a line is often passed on.
func (e Entry) CommandLine(verb string, args ...string) string {
	words := []string{"patchbay", "mcp", verb}
	e.Spec = e.Masked()
	var command []string
	switch {
	case e.Scope == Explicit:
		words = append(words, "--mcp-config", e.Path)
		args = slices.Concat([]string{e.Name}, args)
	case e.Scope != AdHoc:
		args = slices.Concat([]string{e.Name}, args)
	case e.Remote():
		words = append(words, repeatFlag("--header", e.Headers, ": ")...)
		args = slices.Concat([]string{e.URL}, args)
	default:
		words = append(words, repeatFlag("--env", e.Env, "=")...)
		command = slices.Concat([]string{"--", e.Command}, e.Args)
	}
	// A -- that is followed by a dash only ends the options.
	if at := slices.IndexFunc(args, looksLikeOption); at >= 0 {
		args = slices.Concat(args[:at], []string{"--"}, args[at:])
	}
	return shellwords.Join(slices.Concat(words, args, command))
}

// Advice is CommandLine for a message. It leaves out --mcp-config, which the person has just used.
func (e Entry) Advice(verb string, args ...string) string {
	if e.Scope == Explicit {
		e.Scope = User
	}
	return e.CommandLine(verb, args...)
}

func looksLikeOption(word string) bool { return strings.HasPrefix(word, "-") && word != "-" }

func repeatFlag(flag string, pairs []Pair, separator string) []string {
	var words []string
	for _, pair := range pairs {
		words = append(words, flag, pair.Name+separator+pair.Value)
	}
	return words
}
