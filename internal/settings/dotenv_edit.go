package settings

import (
	"errors"
	"fmt"
	"os"
	"strings"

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

// setInEnvFile sets a variable in .env, and reports whether it has turned lines of the person's into comments.
// isStored means that the variable is a secret that was stored there before.
func (h Home) setInEnvFile(name, value string, isStored bool) (commentedOut bool, err error) {
	if strings.Contains(value, "${") {
		// python-dotenv fills in a reference whatever quotes are around it.
		return false, errors.New("in .env, dcode would read the ${ in this value as a variable. Export it instead")
	}
	err = h.editEnvFile(func(file *envLines) {
		found := file.assignmentsOf(name)
		losesNothing := len(found) == 1 && (found[0].value == "" || found[0].value == value)
		if losesNothing || isStored && wasWrittenHere(found) {
			file.replaceValue(found[0], quoteValue(value))
			return
		}
		commentedOut = len(found) > 0
		file.commentOut(found)
		file.add(name + "=" + quoteValue(value))
	})
	return commentedOut, err
}

// unsetInEnvFile takes a stored secret out of .env, and reports whether it has turned lines of the person's into
// comments.
func (h Home) unsetInEnvFile(name string) (commentedOut bool, err error) {
	err = h.editEnvFile(func(file *envLines) {
		found := file.assignmentsOf(name)
		if wasWrittenHere(found) {
			file.remove(found[0])
			return
		}
		commentedOut = len(found) > 0
		file.commentOut(found)
	})
	return commentedOut, err
}

// wasWrittenHere reports whether the assignments of a stored secret are as setInEnvFile leaves them.
func wasWrittenHere(found []placedAssignment) bool {
	return len(found) == 1 && found[0].written == quoteValue(found[0].value)
}

// editEnvFile changes the text of .env, and leaves that file readable by the person alone.
func (h Home) editEnvFile(change func(*envLines)) error {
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
		file := splitEnvLines(text)
		change(file)
		changed := file.String()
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
