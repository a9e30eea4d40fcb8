package ui

// Document is a sequence of items that are laid out only when they come into view.
type Document interface {
	Len() int
	// Lines lays out one item.
	Lines(item, width int) []Line
	// Plain is one item's text, for a search.
	Plain(item int) string
}

// Pager is a position in a Document: an item, and a line within it. Its zero value is at the top.
type Pager struct {
	// Follow keeps the end in view. Moving up turns it off, and moving to the bottom turns it on.
	Follow bool
	// Query is highlighted.
	Query string
	// More reports whether the last view left lines below it.
	More bool

	item, line    int
	found         int // one past the item of the last match
	width, height int
}

// Reset goes back to the top.
func (p *Pager) Reset() { *p = Pager{Query: p.Query, width: p.width, height: p.height} }

// Reveal scrolls so that an item is at the top.
func (p *Pager) Reveal(item int) { p.item, p.line, p.Follow = item, 0, false }

// Move scrolls.
func (p *Pager) Move(move Move, document Document) {
	p.Follow, p.found = move == Bottom, 0
	if move == Top {
		p.item, p.line = 0, 0
	} else if move != Bottom {
		p.scroll(move.distance(max(p.height-1, 1), 0), document)
	}
}

func (p *Pager) scroll(by int, document Document) {
	for p.line += by; p.line < 0 && p.item > 0; {
		p.item = min(p.item, document.Len()) - 1
		p.line += len(document.Lines(p.item, p.width))
	}
	for p.line = max(p.line, 0); p.item < document.Len(); p.item++ {
		length := len(document.Lines(p.item, p.width))
		if p.line < length {
			return
		}
		p.line -= length
	}
}

// Find moves to the next item that holds the query, or the previous one, going round the ends.
func (p *Pager) Find(document Document, backward bool) bool {
	count, step, from := document.Len(), 1, max(p.item, p.found)
	if backward {
		step, from = -1, max(p.item, p.found-1)-1
	}
	for n := range count {
		item := ((from+n*step)%count + count) % count
		if IndexFold(document.Plain(item), p.Query) < 0 {
			continue
		}
		p.item, p.line, p.found, p.Follow = item, 0, item+1, false
		for i, line := range document.Lines(item, p.width) {
			if IndexFold(line.String(), p.Query) >= 0 {
				p.line = i
				break
			}
		}
		return true
	}
	return false
}

// View lays out the items in view, and no others.
func (p *Pager) View(width, height int, document Document) []Line {
	p.width, p.height = width-1, height
	if height <= 0 || document.Len() == 0 {
		return nil
	}
	lines, end := p.fill(document)
	if p.Follow || len(lines) < height {
		p.item, p.line = document.Len(), 0
		p.scroll(-height, document)
		lines, end = p.fill(document)
	}
	p.More = len(lines) > height || end < document.Len()
	lines = lines[:min(len(lines), height)]
	for i := range lines {
		lines[i] = lines[i].Highlight(p.Query)
	}
	if total := document.Len(); p.More || p.item > 0 || p.line > 0 {
		return withScrollbar(lines, width, p.item, min(end-p.item, total-1), total)
	}
	return lines
}

func (p *Pager) fill(document Document) (lines []Line, end int) {
	for end = p.item; end < document.Len() && len(lines) < p.height; end++ {
		item := document.Lines(end, p.width)
		if end == p.item {
			item = item[min(p.line, len(item)):]
		}
		lines = append(lines, item[:min(len(item), p.height+1)]...)
	}
	return lines, end
}
