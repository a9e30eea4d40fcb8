package denial

import (
	"regexp"
	"slices"
	"strings"

	"patchbay/mcp/journal"
)

// use is what a program meant to do with a path, as far as its error tells.
type use int

const (
	// opening is reading or writing. Most errors do not say which.
	opening use = iota
	// reading includes listing a folder and running a program.
	reading
	// writing changes a file, or creates it.
	writing
	// relinking creates, removes or renames something, which changes the folder that holds it.
	relinking
)

// mention is a path that an error names as refused.
type mention struct {
	path string
	use  use
}

// wording is how one kind of program says that a path was refused. Each group of its pattern is a path.
type wording struct {
	use     use
	pattern string
}

// wordings lists the errors that name a refused path. The first that matches a line decides.
func wordings() []wording {
	const (
		node   = `EACCES: permission denied, `
		python = `\[Errno 13\] Permission denied: (?:PosixPath\()?`
		quoted = "['\"`‘](.+?)['\"`’]"
		denied = `: [Pp]ermission denied`
	)
	return []wording{
		// Node names the system call, and Python nothing.
		{use: relinking, pattern: node + `rename '(.+)' -> '(.+)'`},
		{use: relinking, pattern: node + `(?:mkdir|mkdtemp|rmdir|unlink) '(.+)'`},
		{use: writing, pattern: node + `(?:chmod|utime|truncate) '(.+)'`},
		{use: reading, pattern: node + `(?:scandir|opendir|watch) '(.+)'`},
		{use: opening, pattern: node + `open '(.+)'`},
		{use: reading, pattern: `\bspawn (/.+) EACCES`},
		{use: relinking, pattern: python + quoted + ` -> ` + quoted},
		{use: opening, pattern: python + `(?:'([^']+)'|"([^"]+)")`},
		{use: reading, pattern: `can't open file '(.+)': \[Errno 13\]`},

		// Git, the core utilities and programs in Rust quote the path in a sentence.
		{use: writing, pattern: `could not open ` + quoted + ` for (?:writing|appending)` + denied},
		{use: relinking, pattern: `(?i)(?:to|not) (?:create|remove|unlink)[a-z ]* ` + quoted + denied},
		{use: writing, pattern: `(?i)(?:to|not) (?:touch|write)[a-z ]* ` + quoted + denied},
		{use: reading, pattern: `(?i)(?:to|not) (?:read|access|change to|open directory)[a-z ]* ` + quoted + denied},
		{use: opening, pattern: `(?i)(?:to|not) open[a-z ]* ` + quoted + `(?: for reading)?` + denied},
		{use: opening, pattern: `\bopen\("(.+)"\)` + denied},
		{use: writing, pattern: `insufficient permission for adding an object to repository database (.+)`},

		// Go and the shells do not quote it.
		{use: relinking, pattern: `\brename (/.+?) (/.+?)` + denied},
		{use: relinking, pattern: `\b(?:mkdir|remove|unlinkat) ([^:]+)` + denied},
		{use: writing, pattern: `\b(?:chmod|truncate|cannot create) ([^:]+)` + denied},
		{use: reading, pattern: `\bfork/exec ([^:]+)` + denied},
		{use: opening, pattern: `\bopen ([^:]+)` + denied},
		{use: opening, pattern: `(?:^|: )(/[^:]+)` + denied},
	}
}

// lacksPackage reports whether npm or uv says that it cannot get a package while it is offline.
func lacksPackage(text string) bool {
	phrases := []string{"ENOTCACHED", "network was disabled", "Network connectivity is disabled"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

const (
	// maxLineBytes is more than an error with two long paths takes.
	maxLineBytes = 4 << 10
	// maxLines bounds the work that a flood of errors can cause.
	maxLines = 128
)

// parser finds refused paths in text. Its zero value is ready, and compiles the patterns when it first needs them.
type parser struct {
	patterns []*regexp.Regexp
	// searched holds the lines that have been matched against the patterns.
	searched []string
}

// mentions lists the refused paths in a text, in its order. It skips the lines that it has searched before.
func (p *parser) mentions(text string) []mention {
	var all []mention
	for line := range strings.Lines(text) {
		if len(p.searched) == maxLines {
			break
		}
		if len(line) <= maxLineBytes && journal.MayTellOfRefusal(line) && !slices.Contains(p.searched, line) {
			p.searched = append(p.searched, line)
			all = append(all, p.inLine(strings.TrimSpace(line))...)
		}
	}
	return all
}

func (p *parser) inLine(line string) []mention {
	for i, wording := range wordings() {
		if i == len(p.patterns) {
			p.patterns = append(p.patterns, regexp.MustCompile(wording.pattern))
		}
		groups := p.patterns[i].FindStringSubmatch(line)
		if groups == nil {
			continue
		}
		var found []mention
		for _, path := range slices.DeleteFunc(groups[1:], func(group string) bool { return group == "" }) {
			found = append(found, mention{path: path, use: wording.use})
		}
		return found
	}
	return nil
}
