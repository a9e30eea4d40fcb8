package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/agent/llm"
	"patchbay/internal/text/distinct"
)

const (
	// maxListedFiles bounds the files that the menu knows. Any other can still be typed in full.
	maxListedFiles = 200_000
	// maxFileSuggestions bounds the files that it shows.
	maxFileSuggestions = 50
	// endPunctuation belongs to the sentence when it follows a path.
	endPunctuation = ",;:.?!)"
)

// mentionedPaths finds each @PATH and @"PATH" that begins a word, so an e-mail address is none.
func mentionedPaths(text string) []string {
	var paths []string
	for at, char := range text {
		if char != '@' || at > 0 && !strings.ContainsAny(text[at-1:at], " \t\n(") {
			continue
		}
		if path := leadingPath(text[at+1:]); path != "" {
			paths = append(paths, path)
		}
	}
	return distinct.Of(paths)
}

func leadingPath(text string) string {
	if quoted, hasQuote := strings.CutPrefix(text, `"`); hasQuote {
		path, _, _ := strings.Cut(quoted, `"`)
		return path
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, endPunctuation)
}

// mentionOf spells a path so that mentionedPaths finds it.
func mentionOf(path string) string {
	if leadingPath(path) == path {
		return "@" + path
	}
	return `@"` + path + `"`
}

// attachFiles adds the project's files that a message mentions.
func attachFiles(ctx context.Context, project Files, message llm.Message) (llm.Message, error) {
	paths := mentionedPaths(message.Text)
	if project == nil || len(paths) == 0 {
		return message, nil
	}
	attachments, err := project.Attach(ctx, paths)
	for _, file := range attachments {
		if file.Images != nil {
			message.Attached += fmt.Sprintf("<image path=%q/>\n", file.Name)
			message.Images = append(message.Images, file.Images...)
		} else {
			message.Attached += fmt.Sprintf("<file path=%q>\n%s\n</file>\n", file.Name, file.Text)
		}
	}
	return message, err
}

type listedFile struct{ path, lowerPath string }

// fileList holds the project's files, the shortest path first, which puts the closest matches at the top.
type fileList []listedFile

func newFileList(paths []string) fileList {
	list := make(fileList, 0, len(paths))
	for _, path := range paths {
		canBeTyped := !strings.Contains(path, `"`) && !strings.ContainsFunc(path, unicode.IsControl)
		if canBeTyped {
			list = append(list, listedFile{path: path, lowerPath: strings.ToLower(path)})
		}
	}
	slices.SortStableFunc(list, func(a, b listedFile) int { return cmp.Compare(len(a.path), len(b.path)) })
	return list
}

// listFiles is the command that reads the project. Its message is a fileList.
func listFiles(services Services) tea.Cmd {
	return func() tea.Msg {
		// A project that cannot be read just has nothing to suggest.
		paths, _ := services.Files.ProjectFiles(services.Context, maxListedFiles)
		return newFileList(paths)
	}
}

// matching suggests the first files whose paths contain query, in any letter case.
func (l fileList) matching(query string) []suggestion {
	query = strings.ToLower(strings.TrimPrefix(query, `"`))
	var suggestions []suggestion
	for _, file := range l {
		if len(suggestions) == maxFileSuggestions {
			break
		}
		if strings.Contains(file.lowerPath, query) {
			suggestions = append(suggestions, suggestion{text: mentionOf(file.path)})
		}
	}
	return suggestions
}
