package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/internal/text/textfile"
	"patchbay/mcp/tool"
)

const (
	outputFlag = "output"
	// maxStemBytes leaves room for a number and an extension on any file system.
	maxStemBytes = 64
	// folderMode is narrowed by the person's umask. The files themselves are private.
	folderMode = 0o777
)

// outputFolder is the value of --output, which is "" without that flag.
type outputFolder struct{ path string }

// register adds the flag to a command. The summary says what is saved.
func (o *outputFolder) register(command *cobra.Command, summary string) {
	command.Flags().FuncP(outputFlag, "o", summary, func(value string) error {
		if value == "" {
			return errors.New("it needs a path")
		}
		o.path = value
		return nil
	})
	// This fails only for a flag that does not exist.
	_ = command.MarkFlagDirname(outputFlag)
}

func (o *outputFolder) isGiven() bool { return o.path != "" }

// prepare makes the folder and tries it out. It runs before the request, since a call may not be safe to repeat.
func (o *outputFolder) prepare() error {
	if !o.isGiven() {
		return nil
	}
	if err := os.MkdirAll(o.path, folderMode); err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	trial, err := os.CreateTemp(o.path, ".patchbay-")
	if err != nil {
		return fmt.Errorf("--output: cannot write in %s: %w", o.path, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// save writes each content to a new file, and names the files on stderr. A file is named after its resource, or else
// after name. One that cannot be saved does not cost the others.
func (o *outputFolder) save(console *console, name string, contents []tool.Content) error {
	if !o.isGiven() {
		return nil
	}
	if len(contents) == 0 {
		console.warn("Nothing was saved, since the result has no image, audio or blob.")
	}
	var failures []error
	uses := map[string]int{}
	for _, content := range contents {
		stem := fileStem(console.secrets.String(nameOfContent(content, name)))
		// Numbering here spares a search from the first number for each of thousands of items.
		wanted := stem + content.Extension()
		uses[wanted]++
		if uses[wanted] > 1 {
			stem = fmt.Sprintf("%s-%d", stem, uses[wanted])
		}
		saved, err := o.write(stem, content)
		if err != nil {
			failures = append(failures, fmt.Errorf("cannot save %s: %w", stem+content.Extension(), err))
			continue
		}
		console.warn("Saved %s", saved)
	}
	return errors.Join(failures...)
}

func (o *outputFolder) write(stem string, content tool.Content) (string, error) {
	data, err := content.Bytes()
	if err != nil {
		return "", fmt.Errorf("the server's data is not valid base64: %w", err)
	}
	name, err := textfile.CreateUnique(o.path, stem, content.Extension(), data)
	return filepath.Join(o.path, name), err
}

// nameOfContent returns the last part of a resource's URI, without its extension, query or fragment.
func nameOfContent(content tool.Content, fallback string) string {
	if content.URI == "" {
		return fallback
	}
	address, _, _ := strings.Cut(content.URI, "#")
	address, _, _ = strings.Cut(address, "?")
	base := path.Base(address)
	return strings.TrimSuffix(base, path.Ext(base))
}

// fileStem makes a server's name into one that is no path, option, hidden file or device, and that needs no quotes.
func fileStem(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !isASCIIAlphanumeric(r) && r != '_' })
	stem := strings.Join(words, "-")
	stem = stem[:min(len(stem), maxStemBytes)]
	if !filepath.IsLocal(stem) {
		return "result"
	}
	return stem
}

func isASCIIAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// binaryContents lists a result's images, audio and blobs.
func binaryContents(result tool.Result) []tool.Content {
	var contents []tool.Content
	for _, content := range result.Content {
		if content.Binary() {
			contents = append(contents, content)
		}
	}
	return contents
}
