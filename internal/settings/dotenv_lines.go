package settings

import (
	"slices"
	"strings"

	"patchbay/internal/sys/envvars"
)

// envLines is the text of a .env file, for edits that leave all its other bytes as they are.
type envLines struct {
	lines []string
	// endings holds the line break that ends each line. That of the last may be "".
	endings []string
}

// placedAssignment is an assignment, with the index of its first line.
type placedAssignment struct {
	assignment
	start int
}

func splitEnvLines(text string) *envLines {
	file := &envLines{}
	for text != "" {
		end := strings.IndexAny(text, "\r\n")
		next := end + 1
		if end < 0 {
			end = len(text)
			next = end
		} else if strings.HasPrefix(text[end:], "\r\n") {
			next++
		}
		file.lines = append(file.lines, text[:end])
		file.endings = append(file.endings, text[end:next])
		text = text[next:]
	}
	return file
}

func (f *envLines) String() string {
	var text strings.Builder
	for i, line := range f.lines {
		text.WriteString(line + f.endings[i])
	}
	return text.String()
}

func (f *envLines) assignmentsOf(name string) []placedAssignment {
	var found []placedAssignment
	for at := 0; at < len(f.lines); at++ {
		if isBlankOrComment(f.lines[at]) {
			continue
		}
		assigned, ok := readAssignment(f.lines[at:])
		if !ok {
			continue
		}
		if envvars.FoldName(assigned.name) == name {
			found = append(found, placedAssignment{assignment: assigned, start: at})
		}
		at += assigned.lineCount - 1
	}
	return found
}

// add appends a line.
func (f *envLines) add(line string) {
	ending := "\n"
	if slices.Contains(f.endings, "\r\n") {
		ending = "\r\n"
	}
	if last := len(f.endings) - 1; last >= 0 && f.endings[last] == "" {
		f.endings[last] = ending
	}
	f.lines = append(f.lines, line)
	f.endings = append(f.endings, ending)
}

// replaceValue keeps the comment that follows the old value.
func (f *envLines) replaceValue(old placedAssignment, quoted string) {
	left, _, _ := strings.Cut(f.lines[old.start], "=")
	line := left + "=" + quoted
	if old.comment != "" {
		line += " " + old.comment
	}
	end := old.start + old.lineCount
	f.lines = slices.Replace(f.lines, old.start, end, line)
	f.endings = slices.Delete(f.endings, old.start, end-1)
}

// remove takes out an assignment of one line, and keeps its comment.
func (f *envLines) remove(old placedAssignment) {
	if old.comment != "" {
		f.lines[old.start] = old.comment
		return
	}
	f.lines = slices.Delete(f.lines, old.start, old.start+1)
	f.endings = slices.Delete(f.endings, old.start, old.start+1)
}

func (f *envLines) commentOut(all []placedAssignment) {
	for _, old := range all {
		for at := old.start; at < old.start+old.lineCount; at++ {
			f.lines[at] = "# " + f.lines[at]
		}
	}
}
