// Package filter is the dialog that previews a server's tool filter, keystroke by keystroke.
package filter

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/activity"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// Filters applies a filter for this run, which may block, or plans to save it. It also reads the record of calls.
type Filters interface {
	ApplyFilter(*workspace.Server, config.Filter)
	Filtering(*workspace.Server, config.Filter) workspace.Edit
	Usage(*workspace.Server) (activity.Usage, error)
	RecordsActivity() bool
}

// A space or a comma inside a tool's name is shown as one of these, since both separate patterns.
const (
	spaceMark = "␠"
	commaMark = "‚"
)

// Model is the dialog. It works on the tools as they were when it opened.
type Model struct {
	filters     Filters
	server      *workspace.Server
	names       []string
	longestName int
	// tokens has what each tool costs a model.
	tokens  []int
	matcher *config.Matcher

	// allowing means that the patterns are allowedTools, and not disabledTools.
	allowing bool
	patterns []string
	input    *widget.Input
	// inList means that the list of tools has the focus, and not the input.
	inList bool
	list   ui.List
	size   ui.Size

	// usage is nil until the record of calls has been read.
	usage         *usage
	askedForUsage bool
	// wantsUsed means that the key to keep the used tools came before that.
	wantsUsed bool
	// usedObstacle says why that key cannot act, or is "".
	usedObstacle string

	// The rest is what the patterns make of the tools.
	matches    []config.Match
	unmatched  []string
	keptTools  int
	keptTokens int
}

// New returns the dialog for a server's present filter.
func New(filters Filters, server *workspace.Server) Model {
	catalog := server.Catalog
	m := Model{
		filters: filters,
		server:  server,
		names:   tool.Names(catalog.Tools),
		input:   widget.NewInput("", "names or patterns, such as read_* list_*"),
	}
	m.list.SetCount(len(m.names))
	m.matcher = config.NewMatcher(server.Name, m.names)
	m.tokens = make([]int, len(m.names))
	for i, definition := range catalog.Tools {
		m.longestName = max(m.longestName, len(definition.Name))
		// The catalog's figure, which the preview's is compared with, leaves out the tools that no model sees.
		if !definition.AppOnly {
			m.tokens[i] = definition.Tokens()
		}
	}
	switch current := catalog.Filter; {
	case len(current.Exclude) == 0:
		m.setPatterns(true, current.Include)
	case len(current.Include) == 0:
		m.setPatterns(false, current.Exclude)
	default:
		// Other clients write both lists, and the dialog edits one.
		m.keepOnly(func(i int) bool { return catalog.Matches[i].Kept })
	}
	return m
}

// Title implements screen.Screen.
func (m Model) Title() string { return "Filter the tools of " + m.server.Name }

// Typing implements screen.Screen.
func (m Model) Typing() bool { return !m.inList }

// Keys implements screen.Screen.
func (m Model) Keys() []keys.Shortcut {
	focus := []keys.Shortcut{keys.NextField.As("tick tools")}
	if m.inList {
		focus = []keys.Shortcut{keys.Toggle.Shown(), keys.NextField.As("patterns")}
	}
	return slices.Concat(
		focus,
		[]keys.Shortcut{keys.Enter.As("apply"), keys.Save.Shown(), keys.Back.Shown()},
		keys.Hidden(keys.FilterMode, keys.ReadOnly, keys.PreviousField),
		[]keys.Shortcut{keys.UsedOnly.Hidden().OnlyIf(m.usedObstacle == "", m.usedObstacle)},
		keys.Moves(m.Typing()),
	)
}

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Refresh:
		effects = m.askForUsage()
	case usage:
		effects = m.takeUsage(msg)
	case screen.Resize:
		m.size = msg.Size
	case screen.EditSaved:
		effects = screen.Send(screen.Close{})
	case screen.Typed:
		m.typeText(msg.Input)
	case keys.Action:
		effects = m.act(msg)
	}
	m.input.Fit(m.inputWidth())
	m.list.Blurred = !m.inList
	m.list.Fit(m.size.Shorter(headerRows))
	return m, effects
}

func (m *Model) typeText(input tea.Msg) {
	changed := m.input.Type(input)
	if !changed {
		return
	}
	isSeparator := func(r rune) bool { return r == ',' || r == '"' || unicode.IsSpace(r) }
	m.patterns = nil
	for pattern := range strings.FieldsFuncSeq(m.input.Value(), isSeparator) {
		pattern = strings.ReplaceAll(pattern, spaceMark, " ")
		pattern = strings.ReplaceAll(pattern, commaMark, ",")
		m.patterns = append(m.patterns, pattern)
	}
	m.preview()
}

func (m *Model) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Back:
		return screen.Send(screen.Close{})
	case keys.Enter:
		return m.apply()
	case keys.Save:
		return m.save()
	case keys.NextField, keys.PreviousField:
		m.inList = !m.inList
	case keys.FilterMode:
		m.setPatterns(!m.allowing, m.patterns)
	case keys.ReadOnly:
		m.keepOnly(func(i int) bool { return m.server.CountsAsReadOnly(m.server.Catalog.Tools[i]) })
	case keys.UsedOnly:
		return m.keepUsed()
	case keys.Toggle:
		m.toggle()
	default:
		m.move(action.Move())
	}
	return nil
}

// move treats the input as the row above the first tool.
func (m *Model) move(move ui.Move) {
	switch {
	case !m.inList:
		m.inList = move != ui.Up
	case move == ui.Up && m.list.Cursor() == 0:
		m.inList = false
	default:
		m.list.Move(move)
	}
}

func (m Model) apply() screen.Effects {
	done := fmt.Sprintf("%s keeps %d of %d tools for this run.", m.server.Name, m.keptTools, len(m.names))
	applied := screen.Run(func() tea.Msg {
		m.filters.ApplyFilter(m.server, m.filter())
		return screen.Say{Text: done}
	})
	return screen.Send(screen.Close{}).And(applied)
}

func (m Model) save() screen.Effects {
	return screen.Send(screen.ConfirmEdit{
		Edit:  m.filters.Filtering(m.server, m.filter()),
		Title: "Save this filter?",
		Verb:  "save",
		Done:  "Saved the filter of " + m.server.Name + ".",
	})
}

func (m Model) filter() config.Filter {
	if m.allowing {
		return config.Filter{Include: m.patterns}
	}
	return config.Filter{Exclude: m.patterns}
}

func (m *Model) setPatterns(allowing bool, patterns []string) {
	m.allowing = allowing
	m.patterns = patterns
	marks := strings.NewReplacer(" ", spaceMark, ",", commaMark)
	shown := make([]string, len(patterns))
	for i, pattern := range patterns {
		shown[i] = marks.Replace(pattern)
	}
	m.input.Set(strings.Join(shown, " "))
	m.preview()
}

// allow never leaves the list of allowed tools empty, since that would allow them all.
func (m *Model) allow(patterns []string) {
	if len(patterns) == 0 {
		m.setPatterns(false, []string{"*"})
		return
	}
	m.setPatterns(true, patterns)
}

func (m *Model) keepOnly(chosen func(i int) bool) {
	m.allow(config.Literals(m.server.Name, m.names, chosen))
}

func (m *Model) toggle() {
	patterns := config.Toggle(m.server.Name, m.names, m.patterns, m.list.Cursor())
	if m.allowing && len(m.patterns) > 0 {
		m.allow(patterns)
		return
	}
	m.setPatterns(false, patterns)
}

func (m *Model) preview() {
	m.matches, m.unmatched = m.matcher.Apply(m.filter())
	m.keptTools = 0
	m.keptTokens = 0
	for i := range m.matches {
		if m.matches[i].Kept {
			m.keptTools++
			m.keptTokens += m.tokens[i]
		}
	}
}
