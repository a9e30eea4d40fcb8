package screen

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/ui"
)

// Items is what a Browser shows.
type Items struct {
	Count int
	// Key names an item, so that the cursor stays on it when the items change.
	Key     func(i int) string
	Matches func(i int, query string) bool
	Row     func(i, width int) ui.Line
	Detail  func(i int) *ui.Page
	// Empty says what to do when there are none.
	Empty []string
}

// Browser is a list with a search, and the detail of its current item. Its zero value is empty.
type Browser struct {
	Base
	items   Items
	list    ui.List
	search  search
	matches []int // nil when every item shows
	page    *ui.Page
	pager   ui.Pager
	// The list takes the columns before detailX, and the rows before detailY.
	detailX, detailY int
}

// Load replaces the items.
func (b *Browser) Load(items Items) {
	var key string
	if i, ok := b.Current(); ok {
		key = b.items.Key(i)
	}
	b.items, b.page = items, nil
	b.filter(false)
	if i, ok := b.Current(); ok && items.Key(i) != key && !b.Select(key) {
		b.pager.Reset()
	}
}

// Select moves the cursor to an item, and reports whether it is in the list.
func (b *Browser) Select(key string) bool {
	for row := range b.rows() {
		if b.items.Key(b.item(row)) == key {
			b.list.Cursor, b.page = row, nil
			return true
		}
	}
	return false
}

// End moves the cursor to the last item.
func (b *Browser) End() {
	if b.list.Cursor != b.rows()-1 {
		b.Take(keys.Bottom)
	}
}

// Find shows the items that match a query, or with "" all of them.
func (b *Browser) Find(query string) {
	b.search = search{input: ui.NewInput(query, "")}
	b.Load(b.items)
}

// filter may start from the last matches when the query has only grown.
func (b *Browser) filter(narrow bool) {
	query := b.search.query()
	switch {
	case query == "":
		b.matches = nil
		return
	case !narrow || b.matches == nil:
		b.matches = make([]int, b.items.Count)
		for i := range b.matches {
			b.matches[i] = i
		}
	}
	b.matches = slices.DeleteFunc(b.matches, func(i int) bool { return !b.items.Matches(i, query) })
}

func (b *Browser) rows() int {
	if b.matches == nil {
		return b.items.Count
	}
	return len(b.matches)
}

func (b *Browser) item(row int) int {
	if b.matches == nil {
		return row
	}
	return b.matches[row]
}

// Current is the item under the cursor.
func (b *Browser) Current() (int, bool) {
	if !b.list.Clamp(b.rows()) {
		return 0, false
	}
	return b.item(b.list.Cursor), true
}

// Keys implements Screen.
func (b *Browser) Keys() []keys.Offer {
	if b.items.Count == 0 && !b.Typing() && b.search.query() == "" {
		return nil
	}
	return append(append(b.search.keys(), keys.Moves(b.Typing())...),
		keys.Offer{Action: keys.DetailDown, Quiet: !b.pager.More}, keys.Offer{Action: keys.DetailUp, Quiet: true})
}

// detailStep is how many lines a key scrolls the detail.
const detailStep = 3

// Take acts, and reports whether the action was the browser's.
func (b *Browser) Take(action keys.Action) bool {
	switch {
	case action.Move() != 0:
		b.list.Move(action.Move(), b.rows())
		b.page = nil
		b.pager.Reset()
	case action == keys.DetailUp || action == keys.DetailDown:
		for i := 0; i < detailStep && b.page != nil; i++ {
			b.pager.Move(map[keys.Action]ui.Move{keys.DetailUp: ui.Up, keys.DetailDown: ui.Down}[action], b.page)
		}
	case b.search.act(action):
		b.Load(b.items)
	default:
		return false
	}
	return true
}

// Act implements Screen.
func (b *Browser) Act(action keys.Action) tea.Cmd {
	b.Take(action)
	return nil
}

// Typing implements Screen.
func (b *Browser) Typing() bool { return b.search.typing }

// Type implements Screen.
func (b *Browser) Type(msg tea.Msg) tea.Cmd {
	if before := b.search.query(); b.search.input.Update(msg) {
		b.filter(strings.HasPrefix(b.search.query(), before))
		b.Take(keys.Top)
	}
	return nil
}

// Wheel scrolls the part that the pointer is over.
func (b *Browser) Wheel(x, y int, up bool) keys.Action {
	switch {
	case x < b.detailX && y < b.detailY:
		return b.Base.Wheel(x, y, up)
	case up:
		return keys.DetailUp
	}
	return keys.DetailDown
}

// View implements Screen.
func (b *Browser) View(width, height int) []ui.Line {
	searchLine := b.search.view(width, fmt.Sprintf("%d of %d", b.rows(), b.items.Count))
	return ui.Stack(width, height, nil, b.body, searchLine)
}

func (b *Browser) body(width, height int) []ui.Line {
	current, ok := b.Current()
	switch {
	case b.items.Count == 0:
		return ui.Notice(width, b.items.Empty...)
	case !ok:
		return ui.Notice(width, "Nothing matches.", "Change the search, or press esc to clear it.")
	case b.page == nil:
		b.page = b.items.Detail(current)
	}
	b.pager.Query = b.search.query()
	return ui.Split(width, height, b.rows(), func(width, height int) []ui.Line {
		b.detailX, b.detailY = width, height
		return b.list.View(width, height, b.rows(), func(row, width int) ui.Line {
			return b.items.Row(b.item(row), width).Truncate(width).Highlight(b.search.query())
		})
	}, func(width, height int) []ui.Line { return b.pager.View(width, height, b.page) })
}

// Contains reports whether any of texts holds query, in any letter case.
func Contains(query string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return ui.IndexFold(text, query) >= 0 })
}
