package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
	"patchbay/ui/markdown"
)

// trigger is the character that starts a word which the menu completes.
type trigger string

const (
	commandTrigger  trigger = "/"
	resourceTrigger trigger = "@"
)

type suggestion struct {
	text, note string
	// server is the one that offers it, or "" for a command of the chat.
	server string
}

// suggestionsListed brings one server's prompts or resources.
type suggestionsListed struct {
	trigger     trigger
	server      string
	suggestions []suggestion
}

// filesMatched brings the files that match a word.
type filesMatched struct {
	word        string
	suggestions []suggestion
}

// menu completes the command or the mention that is being typed. Its zero value is closed.
type menu struct {
	size    ui.Size
	trigger trigger
	word    string
	all     []suggestion
	shown   []suggestion
	list    ui.List

	files fileList
	// fileMatches answers the latest search of files, which may have been for an earlier word.
	fileMatches []suggestion
}

func (m menu) isOpen() bool { return len(m.shown) > 0 }

// wordToComplete finds the word that ends at the cursor, if it is a mention or a command that begins the text.
func (m Model) wordToComplete() (word string, start trigger) {
	before, after := m.input.AroundCursor()
	word = lastWord(before)
	isWithinWord := after != "" && !strings.ContainsAny(after[:1], " \n\t)")
	switch {
	case isWithinWord:
		return "", ""
	case strings.HasPrefix(word, string(resourceTrigger)):
		return word, resourceTrigger
	case strings.HasPrefix(word, string(commandTrigger)) && word == before:
		return word, commandTrigger
	default:
		return "", ""
	}
}

// lastWord takes the spaces in a path whose quote is still open for part of the word.
func lastWord(text string) string {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	head := line
	if quote := strings.LastIndexByte(line, '"'); quote > 0 && line[quote-1] == '@' {
		head = line[:quote]
	}
	word := line[strings.LastIndexAny(head, " \t")+1:]
	return strings.TrimLeft(word, "(")
}

// suggest follows the input. The servers and the project are asked once each time that the menu opens.
func (m *Model) suggest() screen.Effects {
	word, start := m.wordToComplete()
	if start == "" {
		m.menu = menu{}
		return nil
	}
	var effects screen.Effects
	if start != m.menu.trigger {
		m.menu = menu{trigger: start, all: ownSuggestions(start)}
		if start == resourceTrigger && m.services.Files != nil {
			effects = screen.Run(listFiles(m.services))
		}
		for _, server := range m.snapshot.Servers {
			if server.Status == mcp.OK {
				effects = append(effects, screen.Run(listSuggestions(m.services, start, server.Name))...)
			}
		}
	}
	m.menu.word = word
	m.menu.narrow()
	return effects.And(m.menu.searchFiles())
}

func ownSuggestions(start trigger) []suggestion {
	if start != commandTrigger {
		return nil
	}
	var suggestions []suggestion
	for _, command := range commands() {
		suggestions = append(suggestions, suggestion{text: "/" + command.name, note: command.help})
	}
	return suggestions
}

func listSuggestions(services Services, start trigger, server string) tea.Cmd {
	return func() tea.Msg {
		list := services.Hub.Resources
		if start == commandTrigger {
			list = services.Hub.Prompts
		}
		// A server that cannot list them just has nothing to suggest.
		listings, _ := list(services.Context, chatCaller(), server)
		listed := suggestionsListed{trigger: start, server: server}
		for _, listing := range listings {
			if listing.Template {
				continue
			}
			listed.suggestions = append(listed.suggestions, suggestion{
				text:   string(start) + server + ":" + cmp.Or(listing.URI, listing.Name),
				note:   cmp.Or(listing.Description, listing.Name),
				server: server,
			})
		}
		return listed
	}
}

func (m *menu) add(listed suggestionsListed) {
	if listed.trigger != m.trigger {
		return
	}
	others := slices.DeleteFunc(slices.Clone(m.all), func(s suggestion) bool { return s.server == listed.server })
	m.all = append(others, listed.suggestions...)
	m.narrow()
}

func (m *menu) addFiles(files fileList) screen.Effects {
	if m.trigger != resourceTrigger {
		return nil
	}
	m.files = files
	return m.searchFiles()
}

// searchFiles searches in a command, so that the cost of a key does not grow with the project.
func (m menu) searchFiles() screen.Effects {
	if len(m.files) == 0 {
		return nil
	}
	return screen.Run(func() tea.Msg {
		query := strings.TrimPrefix(m.word, string(resourceTrigger))
		return filesMatched{word: m.word, suggestions: m.files.matching(query)}
	})
}

func (m *menu) addMatches(matched filesMatched) {
	if matched.word == m.word {
		m.fileMatches = matched.suggestions
		m.narrow()
	}
}

// narrow closes the menu on a word that is complete, so that enter sends it.
func (m *menu) narrow() {
	query := strings.TrimPrefix(m.word, string(m.trigger))
	query = strings.TrimPrefix(query, `"`)
	m.shown = nil
	for _, s := range slices.Concat(m.all, m.fileMatches) {
		if s.text == m.word {
			m.shown = nil
			break
		}
		if widget.Contains(query, s.text) {
			m.shown = append(m.shown, s)
		}
	}
	m.list.SetCount(len(m.shown))
}

func (m *Model) actOnMenu(action keys.Action) screen.Effects {
	switch action {
	case keys.Up, keys.Down:
		m.menu.list.Move(action.Move())
		return nil
	case keys.Enter, keys.TakeSuggestion:
		m.input.Complete(m.menu.word, m.menu.shown[m.menu.list.Cursor()].text+" ")
		return m.suggest()
	case keys.Back:
		m.menu = menu{}
		return nil
	default:
		return m.actOnInput(action)
	}
}

// fit takes the most room that the menu may have, with its frame.
func (m *menu) fit(size ui.Size) {
	m.size = size.WithHeight(min(len(m.shown)+frameRows, size.Height))
	m.list.Fit(m.size.Inside())
}

func (m menu) view() []ui.Line {
	if len(m.shown) == 0 {
		return nil
	}
	position := fmt.Sprintf("%d of %d", m.list.Cursor()+1, len(m.shown))
	pane := ui.Pane{Size: m.size, Note: ui.Line{ui.Muted(position)}}
	return pane.View(m.list.View(m.row))
}

func (m menu) row(i, width int) ui.Line {
	const maxTextWidth = 40
	text := ui.Line{ui.Code(ui.Brief(m.shown[i].text))}
	if m.shown[i].note == "" {
		return text.TruncateMiddle(width)
	}
	textWidth := min(width*2/5, maxTextWidth)
	row := text.TruncateMiddle(textWidth).Fit(textWidth)
	row = append(row, ui.Space(2), ui.Muted(markdown.Summary(m.shown[i].note)))
	return row.TruncateRow(width)
}
