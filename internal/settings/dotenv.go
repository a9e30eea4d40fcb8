package settings

import (
	"fmt"
	"strings"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/text/expand"
)

// maxValueLines is room for any key or certificate, and bounds the search for a closing quote.
const maxValueLines = 200

// assignment is one NAME=value of a .env file.
type assignment struct {
	name, value string
	// literal means that the value was in single quotes, so references in it are not expanded.
	literal bool
	// written is the value as it stands in the file, and comment is what follows that on its last line.
	written, comment string
	// lineCount is how many lines the assignment takes up.
	lineCount int
}

// ParseDotenv reads a .env file as dcode's python-dotenv does. Go's dotenv libraries would drop the backslashes of a
// Windows path.
//
// It fills ${NAME} references from outer, and then from the file's own earlier lines. With an error it still returns
// every good line. The error gives only the number of a bad line, since its text may be a secret.
func ParseDotenv(text string, outer envvars.Map) (envvars.Map, error) {
	vars := envvars.Map{}
	lookup := func(name string) (string, bool) {
		if value, set := outer.Lookup(name); set {
			return value, true
		}
		return vars.Lookup(name)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(text, "\n")
	var firstErr error
	for at := 0; at < len(lines); at++ {
		if isBlankOrComment(lines[at]) {
			continue
		}
		assigned, ok := readAssignment(lines[at:])
		if ok {
			vars.Set(assigned.name, assigned.expanded(lookup))
			at += assigned.lineCount - 1
		} else if firstErr == nil {
			firstErr = fmt.Errorf("line %d is not NAME=value, or its quote is never closed; mend or remove it", at+1)
		}
	}
	return vars, firstErr
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// expanded returns the value with its references filled in, or as it is written if any of them cannot be.
func (a assignment) expanded(lookup expand.Lookup) string {
	if a.literal {
		return a.value
	}
	value, err := expand.String(a.value, lookup)
	if err != nil {
		return a.value
	}
	return value
}

// readAssignment reads the assignment that starts lines, and reports whether it is well formed.
func readAssignment(lines []string) (assignment, bool) {
	left, right, assigns := strings.Cut(lines[0], "=")
	name := strings.TrimPrefix(strings.TrimSpace(left), "export ")
	name = strings.TrimSpace(name)
	if !assigns || name == "" || strings.ContainsAny(name, " \t") {
		return assignment{}, false
	}
	start := strings.TrimLeft(right, " \t")
	isQuoted := strings.HasPrefix(start, `"`) || strings.HasPrefix(start, "'")
	if !isQuoted {
		value, comment := cutComment(right)
		return assignment{name: name, value: value, written: value, comment: comment, lineCount: 1}, true
	}
	following := lines[1:min(len(lines), maxValueLines)]
	text := start + "\n" + strings.Join(following, "\n") + "\n"
	value, closing, closed := unquote(text)
	if !closed {
		return assignment{}, false
	}
	restOfLine, _, _ := strings.Cut(text[closing+1:], "\n")
	if !isBlankOrComment(restOfLine) {
		return assignment{}, false
	}
	return assignment{
		name:      name,
		value:     value,
		literal:   start[0] == '\'',
		written:   text[:closing+1],
		comment:   strings.TrimSpace(restOfLine),
		lineCount: strings.Count(text[:closing], "\n") + 1,
	}, true
}

// cutComment splits what follows the = of an assignment that has no quotes.
func cutComment(text string) (value, comment string) {
	value, _, _ = strings.Cut(text, " #")
	value, _, _ = strings.Cut(value, "\t#")
	return strings.TrimSpace(value), strings.TrimSpace(text[len(value):])
}

// unquote reads the quoted value that starts text, and finds its closing quote. The text ends in a line break.
// A backslash that starts no known escape stays as it is.
func unquote(text string) (value string, closing int, closed bool) {
	quote := text[0]
	// Each byte of escapes, after a backslash, stands for the byte at the same place in meanings.
	escapes := `\'`
	meanings := `\'`
	if quote == '"' {
		escapes += `"abfnrtv`
		meanings += "\"\a\b\f\n\r\t\v"
	}
	var decoded []byte
	for at := 1; at < len(text)-1; at++ {
		if text[at] == quote {
			return string(decoded), at, true
		}
		escape := strings.IndexByte(escapes, text[at+1])
		if text[at] == '\\' && escape >= 0 {
			decoded = append(decoded, meanings[escape])
			at++
		} else {
			decoded = append(decoded, text[at])
		}
	}
	return "", 0, false
}
