package chat

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/agent"
	"patchbay/model/screen"
)

func (m *Model) compactCommand(argument string) screen.Effects {
	if argument != "" {
		return fail(errors.New("The form is /compact, with nothing after it."))
	}
	firstTick := m.prepareRun(runPlan{request: agent.Request{RecoverOnly: true}})
	m.compacting = true
	return screen.Send(screen.Withdraw{}).And(screen.Run(m.run.compact, m.run.nextReport, firstTick))
}

// compact is the command that has the thread summarised. It then reads the thread as any run does, which brings the
// transcript the summary, after any steps that another process has added.
func (r *run) compact() tea.Msg {
	request := agent.Request{Thread: r.plan.request.Thread, Model: r.plan.request.Model, Emit: r.emitNotice}
	_, err := r.services.Agent.Compact(r.ctx, request)
	switch {
	case err == nil:
		return r.work()
	case r.ctx.Err() != nil:
		err = context.Cause(r.ctx)
	case errors.Is(err, agent.ErrNothingToSummarise):
		err = errors.New("There is nothing new to summarise.")
	default:
		err = fmt.Errorf("No summary could be made: %w", err)
	}
	r.cancel(nil)
	r.addToReport(func(report *runReported) { report.end = &runEnd{err: err} })
	return nil
}

// emitNotice passes on no step, since reading the thread brings those.
func (r *run) emitNotice(event agent.Event) {
	if event.Notice != "" {
		r.emit(event)
	}
}
