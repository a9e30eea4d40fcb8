package widget

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// Items is what a Browser shows.
type Items interface {
	Len() int
	// Key names an item, so that the cursor stays on it when the items change.
	Key(i int) string
	Matches(i int, query string) bool
	Row(i, width int) ui.Line
	Detail(i int) *ui.Page
}

// NarrowItems are Items whose rows are still of use when there is room for little but a name.
type NarrowItems interface {
	NarrowestRow() int
}

// detailStep is the number of lines that a key scrolls the detail.
const detailStep = 3

// Browser is a list with a search, and the detail of its current item. Its zero value is empty.
type Browser struct {
	items Items
	// advice says what to do when there are no items.
	advice []string
	search search
	// matches holds the item of each row during a search. It is nil while every item has a row.
	matches []int
	list    ui.List

	detail ui.Pager
	// hasDetail means that the detail is that of the current item.
	hasDetail bool

	size  ui.Size
	split ui.Split
}

// Load replaces the items, and keeps the cursor on the same one if it is still there.
func (b *Browser) Load(items Items, advice ...string) {
	key, hadItem := b.currentKey()
	b.items = items
	b.advice = advice
	b.hasDetail = false
	b.searchAll()
	if newKey, _ := b.currentKey(); !hadItem || newKey == key {
		return
	}
	found := b.Select(key)
	if !found {
		b.detail.ScrollTo(0)
	}
}

// Select moves the cursor to an item, and reports whether it is in the list.
func (b *Browser) Select(key string) bool {
	for row := range b.list.Count() {
		if b.items.Key(b.itemAt(row)) == key {
			b.list.Select(row)
			b.hasDetail = false
			return true
		}
	}
	return false
}

// SelectLast moves the cursor to the last item.
func (b *Browser) SelectLast() {
	if b.list.Cursor() != b.list.Count()-1 {
		b.move(ui.Bottom)
	}
}

// ClearSearch shows all the items again.
func (b *Browser) ClearSearch() {
	b.search = search{}
	b.Load(b.items, b.advice...)
}

// Current returns the item under the cursor, if there is one.
func (b Browser) Current() (item int, ok bool) {
	if b.list.Count() == 0 {
		return 0, false
	}
	return b.itemAt(b.list.Cursor()), true
}

func (b Browser) currentKey() (key string, ok bool) {
	item, ok := b.Current()
	if !ok {
		return "", false
	}
	return b.items.Key(item), true
}

func (b Browser) itemAt(row int) int {
	if b.matches == nil {
		return row
	}
	return b.matches[row]
}

func (b Browser) itemCount() int {
	if b.items == nil {
		return 0
	}
	return b.items.Len()
}

func (b *Browser) searchAll() {
	if b.search.query() == "" {
		b.matches = nil
		b.list.SetCount(b.itemCount())
		return
	}
	b.matches = make([]int, b.itemCount())
	for i := range b.matches {
		b.matches[i] = i
	}
	b.searchMatches()
}

// searchMatches drops the rows that no longer match.
func (b *Browser) searchMatches() {
	query := b.search.query()
	b.matches = slices.DeleteFunc(b.matches, func(i int) bool { return !b.items.Matches(i, query) })
	sortByRank(b.matches, b.items, query)
	b.list.SetCount(len(b.matches))
}

// Keys lists the keys that work now.
func (b Browser) Keys() []keys.Shortcut {
	if b.itemCount() == 0 && !b.search.isOpen() {
		return nil
	}
	scrolling := []keys.Shortcut{keys.DetailDown.Shown().HiddenIf(!b.detail.HasMore()), keys.DetailUp.Hidden()}
	return slices.Concat(b.search.keys(), keys.Moves(b.Typing()), scrolling)
}

// Typing reports whether the search has the focus.
func (b Browser) Typing() bool { return b.search.typing }

// Act takes an action, and reports whether it was one of the browser's.
func (b *Browser) Act(action keys.Action) bool {
	switch {
	case action.Move() != 0:
		b.move(action.Move())
	case action == keys.DetailUp:
		b.scrollDetail(ui.Up)
	case action == keys.DetailDown:
		b.scrollDetail(ui.Down)
	default:
		taken := b.search.act(action)
		if taken {
			b.Load(b.items, b.advice...)
		}
		return taken
	}
	return true
}

func (b *Browser) move(move ui.Move) {
	b.list.Move(move)
	b.hasDetail = false
	b.detail.ScrollTo(0)
}

func (b *Browser) scrollDetail(move ui.Move) {
	for range detailStep {
		b.detail.Move(move)
	}
}

// Type edits the search.
func (b *Browser) Type(msg tea.Msg) {
	before := b.search.query()
	changed := b.search.input.Type(msg)
	if !changed {
		return
	}
	// A query that has only grown can match nothing new.
	if b.matches != nil && narrows(before, b.search.query()) {
		b.searchMatches()
	} else {
		b.searchAll()
	}
	b.move(ui.Top)
}

// WheelAction scrolls the part that the pointer is over.
func (b Browser) WheelAction(wheel screen.Wheel) keys.Action {
	if b.split.InList(wheel.X, wheel.Y-len(b.header())) {
		return wheel.ListAction()
	}
	return wheel.DetailAction()
}

// Position says which row the cursor is on, for the edge of a frame. It is empty during a search, whose own count
// looks the same and means another thing.
func (b Browser) Position() ui.Line {
	if b.search.isOpen() {
		return nil
	}
	return b.list.Position()
}

func (b Browser) outcome() string {
	return fmt.Sprintf("%d of %d", b.list.Count(), b.itemCount())
}

// Fit lays out the browser at a size.
func (b *Browser) Fit(size ui.Size) {
	b.size = size
	b.search.fit(size.Narrower(ui.Margin), b.outcome())
	narrowestRow := 0
	if narrow, ok := b.items.(NarrowItems); ok {
		narrowestRow = narrow.NarrowestRow()
	}
	// The split follows the number of items and not of matches, so that it stays still during a search.
	b.split = ui.NewSplit(size.Shorter(len(b.header())), b.itemCount(), narrowestRow)
	b.list.Fit(b.split.List)
	if item, ok := b.Current(); ok && !b.hasDetail {
		b.detail.Show(b.items.Detail(item))
		b.hasDetail = true
	}
	b.detail.Query = b.search.query()
	b.detail.Fit(b.split.Detail)
}

// View draws the browser.
func (b Browser) View() []ui.Line {
	return ui.Stack(b.size.Height, b.header(), b.body(), nil)
}

// header is the search and a rule, while the search is open.
func (b Browser) header() []ui.Line {
	if !b.search.isOpen() {
		return nil
	}
	rule := ui.Rule(b.size.Width)
	if b.list.Count() > 0 {
		rule = b.split.RuleAbove()
	}
	search := b.search.view(b.size.Width-ui.Margin, b.outcome())
	return append(ui.Indent(search, ui.Margin), rule)
}

func (b Browser) body() []ui.Line {
	if b.itemCount() == 0 {
		return ui.Notice(b.size.Width, b.advice...)
	}
	if b.list.Count() == 0 {
		return ui.Notice(b.size.Width, "Nothing matches.", "Change the search, or press esc to clear it.")
	}
	words := strings.Fields(b.search.query())
	rows := b.list.View(func(row, width int) ui.Line {
		line := b.items.Row(b.itemAt(row), width).TruncateRow(width)
		for _, word := range words {
			line = line.Highlight(word)
		}
		return line
	})
	return b.split.View(rows, b.detail.View())
}
