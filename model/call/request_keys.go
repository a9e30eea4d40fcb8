package call

import (
	"slices"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
)

// focusedReader is the log's while that has the focus, and otherwise the result's.
func (r *request) focusedReader() *widget.Reader {
	if r.focus == onLog {
		return &r.log.reader
	}
	return &r.reader
}

// typing reports whether the form or a search has the focus.
func (r request) typing() bool { return r.focus == onForm || r.focusedReader().Typing() }

// hasAllKeys reports whether the dialog must offer no keys besides the request's.
func (r request) hasAllKeys() bool { return r.running || r.focusedReader().Typing() }

// keys leaves esc to the dialog once the request has ended.
func (r request) keys() []keys.Shortcut {
	reader := r.focusedReader()
	nextPane := []keys.Shortcut{keys.NextPane.As("log").HiddenIf(r.focus == onLog || r.layout.log.Height == 0)}
	switch {
	case r.running:
		return []keys.Shortcut{keys.Back.As("cancel")}
	case reader.Typing():
		return reader.Keys()
	case !r.wasSent || r.outcome.err != nil && r.focus == onResult:
		return slices.Concat(nextPane, reader.Keys())
	default:
		return slices.Concat(nextPane, keys.Shown(keys.Copy, keys.Save), reader.Keys())
	}
}

// keysInForm lists the request's keys that work while the form has the focus.
func (r request) keysInForm() []keys.Shortcut {
	if !r.wasSent {
		return nil
	}
	return append(keys.Shown(keys.ShowResult), keys.Hidden(keys.DetailUp, keys.DetailDown)...)
}

func (r request) refusalKeys() []keys.Shortcut {
	if !r.hasFailed() {
		return nil
	}
	return r.refusals.Keys()
}

func (r request) restartKey() keys.Shortcut {
	if r.isRemote {
		return keys.Restart.As("reconnect")
	}
	return keys.Restart.Shown()
}

// act takes an action, and reports whether it was one of the request's.
func (r *request) act(action keys.Action) (effects screen.Effects, taken bool) {
	switch {
	case r.running:
		cancel := r.cancel
		return screen.Do(func() { cancel(errCancelled) }), true
	case r.focus == onForm:
		return nil, r.actInForm(action)
	case action == keys.Edit:
		r.focus = onForm
	case action == keys.Widen:
		return r.refusals.Open(r.services.Confinement), true
	case action == keys.NextPane:
		r.focus = r.nextPane()
	case r.focus == onLog && (action == keys.Copy || action == keys.Save):
		return exportLog(action, r.stem, r.log.lines), true
	case action == keys.Copy:
		return copyResult(r.outcome.result), true
	case action == keys.Save:
		return saveResult(r.stem, r.outcome.result), true
	default:
		return nil, r.focusedReader().Act(action)
	}
	return nil, true
}

func (r *request) actInForm(action keys.Action) bool {
	switch action {
	case keys.ShowResult:
		r.focus = onResult
	case keys.DetailUp:
		r.reader.Act(keys.Up)
	case keys.DetailDown:
		r.reader.Act(keys.Down)
	default:
		return false
	}
	return true
}

// nextPane skips a pane that is not shown.
func (r request) nextPane() focus {
	switch {
	case r.focus == onResult && r.layout.log.Height > 0:
		return onLog
	case r.layout.form.Height > 0:
		return onForm
	default:
		return onResult
	}
}
