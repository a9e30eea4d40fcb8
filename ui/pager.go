package ui

// Document is a sequence of items that are laid out only when they come into view.
type Document interface {
	Len() int
	// Lines lays out one item.
	Lines(item, width int) []Line
	// Plain returns one item's text, for a search.
	Plain(item int) string
}

// heightAware is a Document with items that shrink to fit the height of the view, as images do.
type heightAware interface {
	linesWithin(item int, room Size) []Line
}

func layOutWithin(document Document, item int, room Size) []Line {
	if aware, ok := document.(heightAware); ok {
		return aware.linesWithin(item, room)
	}
	return document.Lines(item, room.Width)
}

// Pager scrolls through a Document. Its position is an item and a line within that item, so its cost does not grow
// with the document. Its zero value is empty.
type Pager struct {
	// Follow keeps the end in view. Moving up turns it off, and moving to the bottom turns it on.
	Follow bool
	// Query is highlighted.
	Query string

	document   Document
	size       Size
	item, line int
	// afterMatch is the item after the one that a search last found.
	afterMatch int

	// The rest is what the last Fit laid out.
	visible      []Line
	afterVisible int
	total        int
	hasMore      bool
}

// Show replaces the document, and keeps the position.
func (p *Pager) Show(document Document) { p.document = document }

// Len returns the number of items in the document.
func (p Pager) Len() int {
	if p.document == nil {
		return 0
	}
	return p.document.Len()
}

// HasMore reports whether there are lines below those in view.
func (p Pager) HasMore() bool { return p.hasMore }

// ScrollTo puts an item at the top.
func (p *Pager) ScrollTo(item int) {
	p.item = item
	p.line = 0
	p.afterMatch = 0
	p.Follow = false
}

// Move scrolls.
func (p *Pager) Move(move Move) {
	p.Follow = move == Bottom
	p.afterMatch = 0
	switch move {
	case Top:
		p.ScrollTo(0)
	case Bottom:
		// Fit goes to the end while Follow is on.
	default:
		p.scroll(move.distance(p.size.Height, 0))
	}
}

// linesOf lays out an item, and leaves the last column for the scrollbar.
func (p *Pager) linesOf(item int) []Line {
	return layOutWithin(p.document, item, p.size.Narrower(1))
}

func (p *Pager) scroll(lines int) {
	p.item = min(p.item, p.Len())
	p.line += lines
	for p.line < 0 && p.item > 0 {
		p.item--
		p.line += len(p.linesOf(p.item))
	}
	p.line = max(p.line, 0)
	for p.item < p.Len() {
		length := len(p.linesOf(p.item))
		if p.line < length {
			return
		}
		p.line -= length
		p.item++
	}
}

// FindNext moves to the next item that holds the query, going round the end. It reports whether there is one.
func (p *Pager) FindNext() bool {
	return p.find(max(p.item, p.afterMatch), 1)
}

// FindPrevious is FindNext in the other direction.
func (p *Pager) FindPrevious() bool {
	return p.find(max(p.item, p.afterMatch-1)-1, -1)
}

func (p *Pager) find(from, step int) bool {
	count := p.Len()
	for n := range count {
		item := ((from+n*step)%count + count) % count
		if IndexFold(p.document.Plain(item), p.Query) >= 0 {
			p.scrollToMatch(item)
			return true
		}
	}
	return false
}

func (p *Pager) scrollToMatch(item int) {
	p.ScrollTo(item)
	p.afterMatch = item + 1
	for i, line := range p.linesOf(item) {
		if IndexFold(line.String(), p.Query) >= 0 {
			p.line = i
			return
		}
	}
}

// Fit lays out the items that are in view at a size, and no others. Call it after each change.
func (p *Pager) Fit(size Size) {
	p.size = size
	p.total = p.Len()
	p.visible = nil
	p.hasMore = false
	if size.Height <= 0 || p.total == 0 {
		return
	}
	if !p.Follow {
		p.layOut()
	}
	if len(p.visible) < size.Height {
		p.item = p.total
		p.line = 0
		p.scroll(-size.Height)
		p.layOut()
	}
	p.hasMore = len(p.visible) > size.Height || p.afterVisible < p.total
	p.visible = AtMost(p.visible, size.Height)
}

func (p *Pager) layOut() {
	p.visible = nil
	item := p.item
	for item < p.total && len(p.visible) < p.size.Height {
		lines := p.linesOf(item)
		if item == p.item {
			lines = lines[min(p.line, len(lines)):]
		}
		// One line beyond the view is enough to know that there is more.
		p.visible = append(p.visible, AtMost(lines, p.size.Height+1)...)
		item++
	}
	p.afterVisible = item
}

// View draws what the last Fit laid out.
func (p Pager) View() []Line {
	lines := make([]Line, len(p.visible))
	for i, line := range p.visible {
		lines[i] = line.Highlight(p.Query)
	}
	if p.hasMore || p.item > 0 || p.line > 0 {
		shown := min(p.afterVisible-p.item, p.total-1)
		addScrollbar(lines, p.size.Width, window{first: p.item, shown: shown, total: p.total})
	}
	return lines
}
