package call

import (
	"slices"
	"strings"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

const (
	// sideBySideWidth is the least at which both the form and the result have room for their lines.
	sideBySideWidth = 110
	minFormWidth    = 54
	maxFormWidth    = 84
	// frameRows is what a pane's edges take, and foldedRows is the height of a pane that shows one row.
	frameRows  = 2
	foldedRows = frameRows + 1
)

// focus is the pane that takes the keys.
type focus int

const (
	onForm focus = iota
	onResult
	onLog
)

// layout is the room of each pane. One that is not shown has no height.
type layout struct {
	form, result, log ui.Size
	sideBySide        bool
}

// newLayout puts the form beside the result if there is room. Otherwise the one without the focus folds to a row.
func newLayout(size ui.Size, hasForm bool, r request) layout {
	var l layout
	switch {
	case !hasForm:
		l.result = size
	case size.Width >= sideBySideWidth:
		l.sideBySide = true
		l.form = ui.Size{Width: min(max(size.Width*2/5, minFormWidth), maxFormWidth), Height: size.Height}
		l.result = size.Narrower(l.form.Width)
	case r.focus != onForm:
		l.form = size.WithHeight(foldedRows)
		l.result = size.Shorter(foldedRows)
	case r.wasSent:
		l.form = size.Shorter(foldedRows)
		l.result = size.WithHeight(foldedRows)
	default:
		l.form = size
	}
	l.log = l.result.WithHeight(logHeight(l.result, r))
	l.result = l.result.Shorter(l.log.Height)
	return l
}

// logHeight gives the log what it needs, up to a third of the room. With the focus it may take two thirds.
func logHeight(room ui.Size, r request) int {
	if r.log.lines.Len == 0 || room.Height < 2*foldedRows {
		return 0
	}
	if r.focus == onLog {
		return room.Height * 2 / 3
	}
	// A reader has a margin and a scrollbar.
	width := room.Inside().Width - ui.Margin - 1
	return frameRows + r.log.rows(width, max(room.Height/3-1, 1))
}

// isFormFolded reports whether the form's pane has only one row.
func (l layout) isFormFolded() bool { return l.form.Height <= foldedRows }

// view puts the form's pane together with those of the request.
func (l layout) view(form, request []ui.Line) []ui.Line {
	if l.sideBySide {
		return ui.Beside(form, l.form.Width, request)
	}
	return slices.Concat(form, request)
}

// formLines draws a form, without its colours and its cursor unless it has the focus.
func formLines(form []ui.Line, current focus) []ui.Line {
	if current == onForm {
		return form
	}
	dimmed := make([]ui.Line, len(form))
	for i, line := range form {
		text := line.String()
		if rest, hasCursor := strings.CutPrefix(text, "›"); hasCursor {
			text = " " + rest
		}
		dimmed[i] = ui.Line{ui.Muted(text)}
	}
	return dimmed
}

// wheelAction lets the wheel scroll the result while the form has the focus.
func (l layout) wheelAction(wheel screen.Wheel, current focus) keys.Action {
	if current == onForm && l.sideBySide && wheel.X >= l.form.Width {
		return wheel.DetailAction()
	}
	return wheel.ListAction()
}
