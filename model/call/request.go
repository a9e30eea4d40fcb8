// Package call holds the dialogs that use a server: they call a tool, read a resource or get a prompt.
//
// Each dialog has a form and a request. The request runs the work in a command, and draws its result and its log. It
// also holds the focus and the layout of the panes.
package call

import (
	"context"
	"errors"
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/text/redact"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/recall"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/model/widget/confinement"
)

// Hub is what the dialogs need of the Hub. Its methods may block.
type Hub interface {
	Call(ctx context.Context, caller mcp.Caller, server, name, arguments string) (tool.Result, error)
	RecordUnsent(ctx context.Context, caller mcp.Caller, server, name string)
	Read(ctx context.Context, caller mcp.Caller, server, uri string) (tool.Result, error)
	Prompt(
		ctx context.Context, caller mcp.Caller, server, name string, arguments map[string]string,
	) (tool.Result, error)
	Complete(
		ctx context.Context, caller mcp.Caller, server string,
		listing tool.Listing, argument string, values map[string]string,
	) (tool.Suggestions, error)
	Follow(ctx context.Context, caller mcp.Caller, server, uri string, follow bool) error
	Prompts(ctx context.Context, caller mcp.Caller, server string) ([]tool.Listing, error)
	AwaitTool(ctx context.Context, server, name string) (*mcp.State, tool.Definition, error)
	Restart(ctx context.Context, server string) error
	// Log does not block.
	Log(server string) journal.View[journal.Line]
}

// Calls keeps the arguments of calls for later runs. Its methods may block.
type Calls interface {
	Load(entry config.Entry, definition tool.Definition) ([]recall.Call, error)
	Add(entry config.Entry, definition tool.Definition, arguments string) error
}

// Services is what the dialogs work with.
type Services struct {
	// Context ends when the panel quits.
	Context     context.Context
	Hub         Hub
	Calls       Calls
	Secrets     *redact.Redactor
	Confinement confinement.Services
}

var errCancelled = errors.New("You cancelled it. The server was told, but it may still have done the work.")

func panelCaller() mcp.Caller { return mcp.Caller{Label: "panel"} }

// progressed reports how far a request has come.
type progressed struct {
	// source is where it came from, which tells the present request from an earlier one.
	source   chan tool.Progress
	progress tool.Progress
}

// request is one use of a server while it runs, and then its outcome.
type request struct {
	services Services
	server   string
	// stem starts the names of saved files.
	stem string
	// status and isRemote describe the server as of the last snapshot.
	status   mcp.Status
	isRemote bool

	wasSent  bool
	running  bool
	ctx      context.Context
	cancel   context.CancelCauseFunc
	spinner  widget.Spinner
	reports  chan tool.Progress
	progress *tool.Progress

	outcome requestEnded
	reader  widget.Reader
	log     requestLog
	// refusals is what a confined server was refused since the request was sent.
	refusals confinement.Notice
	focus    focus
	layout   layout
}

// unsent returns the request as it was before anything was sent.
func (r request) unsent() request {
	return request{services: r.services, server: r.server, stem: r.stem}
}

// start runs send in a command.
func (r *request) start(when timing, send sender) screen.Effects {
	var firstTick tea.Cmd
	r.spinner, firstTick = widget.NewSpinner()
	r.ctx, r.cancel = context.WithCancelCause(r.services.Context)
	r.wasSent = true
	r.running = true
	r.reports = make(chan tool.Progress, 1)
	r.progress = nil
	r.focus = onResult
	r.log = newRequestLog(r.services.Hub.Log(r.server))
	r.refusals.StartAt(time.Now())

	started := *r
	caller := panelCaller()
	caller.Progress = func(progress tool.Progress) { progress.Replace(started.reports) }
	work := func() tea.Msg {
		defer started.cancel(nil)
		return started.run(caller, when, send)
	}
	return screen.Run(work, firstTick, started.awaitProgress)
}

// refresh takes the server's status and its new log lines. It returns nil if the server is gone.
func (r *request) refresh(snapshot *workspace.Snapshot) *workspace.Server {
	server, err := snapshot.Find(r.server)
	if err != nil {
		return nil
	}
	r.status = server.Status
	r.isRemote = server.Entry.Remote()
	if r.wasSent {
		r.log.take(r.services.Hub.Log(r.server))
	}
	return server
}

// followRefusals looks for what the server has been refused, if it is confined.
func (r *request) followRefusals(snapshot *workspace.Snapshot) screen.Effects {
	return r.refusals.Refresh(r.services.Confinement, snapshot, r.server)
}

// hasFailed is true of an error result too.
func (r request) hasFailed() bool {
	return !r.running && (r.outcome.err != nil || r.outcome.result.IsError)
}

func (r request) awaitProgress() tea.Msg {
	select {
	case progress := <-r.reports:
		progress.Message = r.services.Secrets.String(progress.Message)
		return progressed{source: r.reports, progress: progress}
	case <-r.ctx.Done():
		return nil
	}
}

// update takes the messages of the request's own commands.
func (r *request) update(msg tea.Msg) screen.Effects {
	if effects, taken := r.refusals.Update(r.services.Confinement, msg); taken {
		return effects
	}
	if !r.running {
		return nil
	}
	switch msg := msg.(type) {
	case spinner.TickMsg:
		return screen.Run(r.spinner.Tick(msg))
	case progressed:
		if msg.source == r.reports {
			r.progress = &msg.progress
			return screen.Run(r.awaitProgress)
		}
	case requestEnded:
		r.running = false
		r.outcome = msg
		r.reader.Pager.Show(msg.page)
		r.log.until = msg.logEnd()
		r.log.take(r.services.Hub.Log(r.server))
	}
	return nil
}
