// Package call holds the dialogs that use a server: they call a tool, read a resource or get a prompt.
package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// Backend is what the dialogs need. Its methods may block.
type Backend interface {
	screen.Editors
	Call(ctx context.Context, caller mcp.Caller, server, name, arguments string) (tool.Result, error)
	Read(ctx context.Context, caller mcp.Caller, server, uri string) (tool.Result, error)
	Prompt(ctx context.Context, caller mcp.Caller, server, name string, arguments map[string]string) (tool.Result, error)
	Complete(ctx context.Context, caller mcp.Caller, server string, offer tool.Offer, argument string, values map[string]string) (tool.Suggestions, error)
	Follow(ctx context.Context, caller mcp.Caller, server, uri string, follow bool) error
	Mask(text string) string
	SaveFile(stem, extension string, data []byte) (string, error)
}

func panelCaller() mcp.Caller { return mcp.Caller{Label: "panel"} }

// outcome is a request while it runs, and then its result.
type outcome struct {
	screen.Reader
	host    screen.Host
	backend Backend
	stem    string // for the names of saved files

	cancel   context.CancelCauseFunc // nil once the request has ended
	started  time.Time
	took     time.Duration
	progress atomic.Pointer[tool.Progress]
	result   tool.Result
	err      error
}

func (o *outcome) running() bool { return o.cancel != nil }

func (o *outcome) start(send func(context.Context, mcp.Caller) (tool.Result, error)) tea.Cmd {
	ctx, cancel := context.WithCancelCause(o.host.Context())
	o.cancel, o.started = cancel, time.Now()
	o.progress.Store(nil)
	caller, page := panelCaller(), &ui.Page{}
	caller.Progress = func(progress tool.Progress) {
		progress.Message = o.backend.Mask(progress.Message)
		o.progress.Store(&progress)
	}
	return screen.Async(func() (tool.Result, error) {
		result, err := send(ctx, caller)
		// A large result is laid out here, off the screen's goroutine.
		if err == nil {
			views.Result(page, result, o.backend.Mask)
		} else {
			page.Text(themes.Text, o.backend.Mask(err.Error()))
		}
		return result, err
	}, func(result tool.Result, err error) tea.Cmd {
		cancel(nil)
		o.cancel, o.took, o.result, o.err, o.Document = nil, time.Since(o.started), result, err, page
		return nil
	})
}

func (o *outcome) Busy() bool { return o.running() }

// Keys leaves esc to the owner once the request has ended.
func (o *outcome) Keys() []keys.Offer {
	switch {
	case o.running():
		return []keys.Offer{keys.As(keys.Back, "cancel")}
	case o.Typing() || o.err != nil:
		return o.Reader.Keys()
	}
	return append(keys.Show(keys.Copy, keys.Save), o.Reader.Keys()...)
}

func (o *outcome) take(action keys.Action) (tea.Cmd, bool) {
	switch {
	case o.running():
		o.cancel(errors.New("You cancelled it. The server was told, but it may still have done the work."))
		return nil, true
	case action == keys.Copy:
		text := o.result.String()
		if len(o.result.Content) == 1 && o.result.Content[0].Binary() {
			text = o.result.Content[0].Data
		}
		return screen.Copy(o.host, "the result", text), true
	case action == keys.Save:
		result := o.result
		return screen.Report(o.host, func() (string, error) { return o.save(result) }), true
	}
	return nil, o.Take(action)
}

// save writes each image, audio or blob, or with none of those the text.
func (o *outcome) save(result tool.Result) (string, error) {
	contents := slices.DeleteFunc(slices.Clone(result.Content), func(c tool.Content) bool { return !c.Binary() })
	if len(contents) == 0 {
		contents = []tool.Content{{Text: result.String(), MIME: "text/plain"}}
	}
	var names []string
	for _, content := range contents {
		data, err := content.Bytes()
		if err != nil {
			return "", errors.New("the server's data is not valid base64")
		}
		name, err := o.backend.SaveFile(o.stem, extension(content.MIME), data)
		if err != nil {
			return "", err
		}
		names = append(names, name)
	}
	return "Saved " + strings.Join(names, ", ") + " in the working directory.", nil
}

// extension knows only harmless types, so that a server cannot choose to be saved as a program.
func extension(mime string) string {
	return cmp.Or(map[string]string{
		"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp", "image/svg+xml": ".svg",
		"audio/wav": ".wav", "audio/mpeg": ".mp3", "audio/ogg": ".ogg", "application/pdf": ".pdf", "application/zip": ".zip",
		"application/gzip": ".gz", "application/json": ".json", "text/plain": ".txt",
	}[mime], ".bin")
}

func (o *outcome) view(width, height int, note string) []ui.Line {
	if o.running() {
		elapsed := time.Since(o.started)
		lines := []ui.Line{{ui.Spinner(elapsed), ui.Text(" Waiting for the server  "), ui.Muted(ui.Duration(elapsed.Round(100 * time.Millisecond)))}}
		if p := o.progress.Load(); p != nil && p.Total > 0 {
			lines = append(lines, nil, append(ui.Bar(p.Done/p.Total, min(width/2, 40)), ui.Muted(fmt.Sprintf("  %.12g of %.12g  %s", p.Done, p.Total, ui.Brief(p.Message)))))
		} else if p != nil {
			lines = append(lines, nil, ui.Line{ui.Muted(fmt.Sprintf("%.12g  %s", p.Done, ui.Brief(p.Message)))})
		}
		return ui.Indent(lines, 2)
	}
	verdict := ui.S(themes.OK, "● done")
	if o.err != nil {
		verdict = ui.S(themes.Error, "✕ failed")
	} else if o.result.IsError {
		verdict = ui.S(themes.Error, "✕ the tool reports an error")
	}
	status := ui.Join(ui.Line{ui.Space(2), verdict}, ui.Line{ui.Muted(ui.Duration(o.took))}, ui.Line{ui.Muted(ui.Bytes(len(o.result.Raw)))})
	return ui.Stack(width, height, []ui.Line{append(status, ui.Faint("  "+note)), nil}, o.Reader.View, nil)
}
