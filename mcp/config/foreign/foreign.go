// Package foreign reads the servers in other MCP clients' files, and writes entries for those clients.
package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// Candidate is another client's server, as patchbay would save it.
type Candidate struct {
	config.Draft
	Entry  config.Entry
	Client string
	// Scope says which file it goes to, so that it reaches the same projects and people as before.
	Scope config.Scope
	Notes []string
	// Skip says why it is not imported.
	Skip string
	// NeedsMove means that Skip no longer applies once every credential has moved to the store.
	NeedsMove bool
	// Mends is what to import in place of Draft if Entry.Ambiguous is set. The workspace fills it in.
	Mends []Mend
	// OtherProject is the project that the server is for, if that is not the present one.
	OtherProject string

	originalName string
}

// Mend is a candidate whose relative paths have been given a meaning.
type Mend struct {
	Kind  config.MendKind
	Label string
	Draft config.Draft
}

// search gathers the candidates.
type search struct {
	sources config.Sources
	// taken holds the entries that each scope's file has, or will have after the import.
	taken      map[config.Scope][]config.Entry
	candidates []Candidate
}

// Find lists the other clients' servers, with names that differ from existing ones. A bad file fails alone.
func Find(sources config.Sources) (candidates []Candidate, problems []error) {
	s := search{sources: sources, taken: map[config.Scope][]config.Entry{}}
	for _, scope := range Scopes() {
		s.taken[scope] = existingEntries(sources, scope)
	}
	for _, from := range slices.Concat(userSources(sources.Home), projectSources(sources.Home, sources.Project)) {
		if err := s.read(from); err != nil {
			problems = append(problems, fmt.Errorf("cannot read %s: %w", from.path, err))
		}
	}
	s.fitMovable()
	// Those that can be imported come first, since other projects may have many servers.
	slices.SortStableFunc(s.candidates, func(a, b Candidate) int { return cmp.Compare(a.OtherProject, b.OtherProject) })
	return s.candidates, problems
}

// Scopes lists the scopes that a candidate may have.
func Scopes() []config.Scope { return []config.Scope{config.User, config.Local, config.Project} }

// existingEntries reads a scope's file, in the spelling that candidates have.
func existingEntries(sources config.Sources, scope config.Scope) []config.Entry {
	// If the file cannot be read, the edit itself says so.
	path := sources.FileFor(scope)
	text, _ := textfile.Read(path)
	entries, _ := sources.Parse(path, scope, text)
	for i, entry := range entries {
		entries[i], _ = sources.Shared(scope, config.Draft{Name: entry.Name, Definition: entry.Raw}).Entry()
	}
	return entries
}

func (s *search) read(from source) error {
	document, err := readDocument(from.path)
	if err != nil {
		return err
	}
	scope := config.User
	if from.inRepository {
		scope = config.Project
		if document.Exists() && !textfile.Within(s.sources.Project, textfile.Resolve(from.path)) {
			return errors.New("it links to a file outside the project, which must not be copied into the project")
		}
	}
	for name, definition := range jsontext.Members(document.Get(from.key)) {
		s.add(convert(from, name, definition, from.switchesOff(document, name)), scope)
	}
	if from.hasProjects {
		s.readProjects(from, document.Get("projects"))
	}
	return nil
}

// readProjects reads what Claude Code calls the local scope: the person's own servers for one project.
func (s *search) readProjects(from source, projects gjson.Result) {
	for path, project := range jsontext.Members(projects) {
		switchedOff := jsontext.Strings(project.Get("disabledMcpServers"))
		for name, definition := range jsontext.Members(project.Get("mcpServers")) {
			candidate := convert(from, name, definition, slices.Contains(switchedOff, name))
			dir := textfile.Resolve(filepath.FromSlash(path))
			if dir != s.sources.Project && dir != s.sources.WorkDir {
				candidate.OtherProject = s.sources.Home.Abbreviate(dir)
				candidate.Scope = config.Local
				candidate.Skip = "it is for " + candidate.OtherProject + " alone; import it from there"
				s.candidates = append(s.candidates, candidate)
				continue
			}
			// Claude Code starts it in the project, and a command such as "npm run mcp" relies on that.
			if !candidate.Entry.Remote() && candidate.Entry.Cwd == "" && candidate.Skip == "" {
				candidate.Draft = candidate.With("cwd", jsontext.Quote(dir))
			}
			s.add(candidate, config.Local)
		}
	}
}

func (s *search) add(candidate Candidate, scope config.Scope) {
	candidate.Scope = scope
	if candidate.Skip == "" {
		candidate.Draft = s.sources.Shared(scope, candidate.Draft)
		existing := s.taken[scope]
		if scope == config.User && candidate.Entry.Disabled {
			// It is switched off by name, which must not hit a server of the project.
			existing = slices.Concat(existing, s.taken[config.Local], s.taken[config.Project])
		}
		candidate.fitAmong(existing)
	}
	if candidate.Skip == "" {
		s.taken[scope] = append(s.taken[scope], candidate.Entry)
	}
	s.candidates = append(s.candidates, candidate)
}

// fitAmong decides whether the candidate is worth importing, and gives it a name that no existing entry has.
func (c *Candidate) fitAmong(existing []config.Entry) {
	entry, _ := c.Draft.Entry() // It was checked when it was converted.
	c.Entry = entry
	c.Skip = whyNot(entry, c.Scope, existing)
	if c.Skip != "" {
		return
	}
	if c.Scope == config.Project && hasSecret(entry) {
		c.Skip = "it has a secret written out, and the project's .mcp.json is shared; write ${NAME} in its place"
		c.NeedsMove = canMoveSecrets(c.Draft)
		return
	}
	c.takeUnusedName(existing)
}

func (c *Candidate) takeUnusedName(existing []config.Entry) {
	c.Name = unusedName(existing, c.Name)
	if c.Name != c.originalName {
		c.Notes = append(c.Notes, fmt.Sprintf("renamed from %q", c.originalName))
	}
	c.Entry.Name = c.Name
	if c.Scope == config.User {
		c.Entry.Ambiguous = c.Entry.RelativeArgs()
	}
}

// whyNot says why a valid entry is not imported, or returns "".
func whyNot(entry config.Entry, scope config.Scope, existing []config.Entry) string {
	if same, found := findSame(existing, entry); found {
		return "it is the same as " + same.Name
	}
	if entry.IsGateway() {
		return "it is patchbay's own gateway"
	}
	if err := entry.CheckAddress(); err != nil {
		return err.Error()
	}
	if scope != config.Project {
		return ""
	}
	if entry.Disabled {
		return "it is switched off, which dcode would ignore in the project's .mcp.json"
	}
	return ""
}

// Destination says who gets the server.
func (c Candidate) Destination() string {
	switch {
	case c.OtherProject != "":
		return "another project"
	case c.Scope == config.Local:
		return "you, in this project"
	case c.Scope == config.Project:
		return "the project, once approved"
	default:
		return "you, in every project"
	}
}

// findSame also finds an entry that was imported earlier, with its relative paths mended.
func findSame(existing []config.Entry, entry config.Entry) (same config.Entry, found bool) {
	mended := entry.Spec
	mended.Args = entry.ArgsInProject()
	for _, other := range existing {
		sameTarget := other.Target() == entry.Target() || other.Target() == mended.Target()
		if sameTarget && slices.Equal(ownEnv(other), ownEnv(entry)) && slices.Equal(other.Headers, entry.Headers) {
			return other, true
		}
		if wasMovedFrom(entry.Spec, other) || wasMovedFrom(mended, other) {
			return other, true
		}
	}
	return config.Entry{}, false
}

// ownEnv leaves out the variable that patchbay may have added.
func ownEnv(entry config.Entry) []config.Pair {
	return slices.DeleteFunc(slices.Clone(entry.Env), func(pair config.Pair) bool { return pair == config.DcodeStop() })
}

// unusedName adds a number to a name that is taken.
func unusedName(existing []config.Entry, wanted string) string {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(existing, func(entry config.Entry) bool { return entry.Name == name })
	}
	name := wanted
	for number := 2; isTaken(name); number++ {
		name = fmt.Sprintf("%s-%d", wanted, number)
	}
	return name
}
