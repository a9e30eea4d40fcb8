package call

import (
	"context"
	"errors"
	"time"

	"patchbay/internal/text/redact"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// timing says whether a request goes to the server as it runs, or to a new start of it.
type timing int

const (
	asItRuns timing = iota
	afterRestart
)

// answer is a server's result, with the ways in which it breaks the protocol or the tool's outputSchema.
type answer struct {
	result   tool.Result
	breaches []string
}

// sender makes a request. It may block.
type sender func(context.Context, mcp.Caller) (answer, error)

// requestEnded brings the outcome of a request.
type requestEnded struct {
	answer
	err                    error
	restarted, didNotStart bool
	// took leaves out the time of a restart that worked.
	took time.Duration
	at   time.Time
	// page is the outcome as it is shown. A result may be very large, so the command lays it out.
	page *ui.Page
}

// run is the work of a request's command.
func (r request) run(caller mcp.Caller, when timing, send sender) requestEnded {
	var ended requestEnded
	started := time.Now()
	if when == afterRestart {
		ended.err = r.services.Hub.Restart(r.ctx, r.server)
		ended.restarted = ended.err == nil
		_, ended.didNotStart = errors.AsType[*mcp.UnavailableError](ended.err)
	}
	if ended.err == nil {
		started = time.Now()
		ended.answer, ended.err = send(r.ctx, caller)
	}
	ended.at = time.Now()
	ended.took = ended.at.Sub(started)
	ended.layOut(r.services.Secrets)
	return ended
}

func (e *requestEnded) layOut(secrets *redact.Redactor) {
	e.page = &ui.Page{}
	if e.err != nil {
		e.page.Text(themes.Text, secrets.String(e.err.Error()))
		return
	}
	for _, breach := range e.breaches {
		e.page.Hang(ui.Line{ui.Warn("! ")}, ui.Warn(secrets.String(breach)))
	}
	views.Result(e.page, e.result, secrets)
}

// logEnd is the time of the last line that counts as the request's.
func (e requestEnded) logEnd() time.Time {
	if e.didNotStart {
		// Its stderr has been read by now, and the next attempt to start it would only repeat that.
		return e.at
	}
	return e.at.Add(lateLogDelay)
}
