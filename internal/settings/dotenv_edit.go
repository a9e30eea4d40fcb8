package settings

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/text/textfile"
)

// CheckKey says why some text cannot be saved as a provider's key, or returns nil. The error never quotes the text.
func CheckKey(key string) error {
	isOdd := func(r rune) bool { return r <= ' ' || r > '~' }
	switch {
	case key == "":
		return errors.New("the key is empty")
	case strings.ContainsFunc(key, isOdd):
		return errors.New("a key has no spaces, line breaks or characters beyond ASCII. Paste the key alone")
	}
	return nil
}

// setInEnvFile sets a variable in .env. The other lines stay as they are.
func (h Home) setInEnvFile(name, value string) error {
	if strings.Contains(value, "${") {
		// python-dotenv fills in a reference whatever quotes are around it.
		return errors.New("in .env, dcode would read the ${ in this value as a variable. Export it instead")
	}
	return h.editEnvFile(func(text string) string { return withAssignment(text, name, quoteValue(value)) })
}

// editEnvFile changes the text of .env, and leaves that file readable by the person alone.
func (h Home) editEnvFile(change func(text string) string) error {
	path := h.EnvFile()
	return textfile.Edit(path, path+".lock", privateFile, func(text string) (string, error) {
		// A quote that is left open would be closed by a new line, and swallow it.
		if _, err := ParseDotenv(text, nil); err != nil {
			return "", fmt.Errorf("cannot edit %s: %w", path, err)
		}
		// The mode changes first, so that a secret is never in a file that others can read.
		if err := os.Chmod(path, privateFile); err != nil && !textfile.Missing(err) {
			return "", err
		}
		changed := change(text)
		// In UTF-16 the file takes twice as many bytes.
		if len(changed) > len(text) && len(changed) >= textfile.MaxSize/2 {
			return "", fmt.Errorf("%s is full. Delete a secret that you no longer need", path)
		}
		return changed, nil
	})
}

// quoteValue writes any value on one line. Only double quotes have an escape for a line break.
func quoteValue(value string) string {
	if strings.ContainsAny(value, "\r\n") {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`, "\n", `\n`).Replace(value) + `"`
	}
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
}

// withAssignment replaces the value in the last assignment of a name, which is the one that counts, or else adds one.
func withAssignment(text, name, quoted string) string {
	lines, endings := splitLines(text)
	start, count := findLastAssignment(lines, name)
	if count == 0 {
		ending := "\n"
		if strings.Contains(text, "\r\n") {
			ending = "\r\n"
		}
		if len(endings) > 0 && endings[len(endings)-1] == "" {
			text += ending
		}
		return text + name + "=" + quoted + ending
	}
	left, _, _ := strings.Cut(lines[start], "=")
	lines = slices.Replace(lines, start, start+count, left+"="+quoted)
	endings = slices.Delete(endings, start, start+count-1)
	return joinLines(lines, endings)
}

// withoutAssignments removes every assignment of a name, since an earlier one would count once the last has gone.
func withoutAssignments(text, name string) string {
	lines, endings := splitLines(text)
	for {
		start, count := findLastAssignment(lines, name)
		if count == 0 {
			return joinLines(lines, endings)
		}
		lines = slices.Delete(lines, start, start+count)
		endings = slices.Delete(endings, start, start+count)
	}
}

func joinLines(lines, endings []string) string {
	var text strings.Builder
	for i, line := range lines {
		text.WriteString(line + endings[i])
	}
	return text.String()
}

// findLastAssignment returns the first line of that assignment, and its number of lines, which is 0 if there is none.
func findLastAssignment(lines []string, name string) (start, count int) {
	for at := 0; at < len(lines); at++ {
		if isBlankOrComment(lines[at]) {
			continue
		}
		assigned, ok := readAssignment(lines[at:])
		if !ok {
			continue
		}
		if envvars.FoldName(assigned.name) == name {
			start = at
			count = assigned.lineCount
		}
		at += assigned.lineCount - 1
	}
	return start, count
}

// splitLines returns each line, and the line break that ends it.
func splitLines(text string) (lines, endings []string) {
	for text != "" {
		end := strings.IndexAny(text, "\r\n")
		if end < 0 {
			return append(lines, text), append(endings, "")
		}
		next := end + 1
		if strings.HasPrefix(text[end:], "\r\n") {
			next++
		}
		lines = append(lines, text[:end])
		endings = append(endings, text[end:next])
		text = text[next:]
	}
	return lines, endings
}
