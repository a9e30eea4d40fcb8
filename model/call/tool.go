package call

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/text/sanitize"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// Tool is the dialog that calls a tool. It shows the form and the request.
type Tool struct {
	entry      config.Entry
	definition tool.Definition
	// catalog is the one in which the definition was last looked for.
	catalog *mcp.Catalog
	// hasChanged means that the definition has changed since the last call, and isGone that it is no longer listed.
	hasChanged, isGone bool

	form    widget.Arguments
	earlier earlierCalls
	// holdsLatest means that the form has not been touched since it was sent.
	holdsLatest bool

	sent string
	// sentSchema is the schema under which the form was last sent.
	sentSchema string
	// shownSent is what was sent, with its secrets masked.
	shownSent string
	request   request

	size ui.Size
	// heading stands above the form, and preview takes the result's place until there is one.
	heading, preview []ui.Line
}

func newTool(services Services, entry config.Entry, definition tool.Definition) Tool {
	return Tool{
		entry:      entry,
		definition: definition,
		form:       widget.NewArguments(definition.Schema),
		request:    request{services: services, server: entry.Name, stem: entry.Name + "-" + definition.Name},
	}
}

// Title implements screen.Screen.
func (t Tool) Title() string { return "Call " + t.entry.Name + " › " + ui.Brief(t.definition.Name) }

// Placement gives the dialog the whole body, in which it draws its own panes.
func (Tool) Placement() screen.Placement { return screen.Tiled }

// Typing implements screen.Screen.
func (t Tool) Typing() bool { return t.request.typing() }

// WheelAction implements screen.Scroller.
func (t Tool) WheelAction(wheel screen.Wheel) keys.Action {
	return t.request.layout.wheelAction(wheel, t.request.focus)
}

// Keys implements screen.Screen.
func (t Tool) Keys() []keys.Shortcut {
	switch {
	case t.request.focus == onForm:
		send := []keys.Shortcut{keys.Enter.As("send")}
		return slices.Concat(send, t.form.Keys(), t.earlier.keys(), t.request.keysInForm(), keys.Shown(keys.Back))
	case t.request.hasAllKeys():
		return t.request.keys()
	default:
		again := []keys.Shortcut{keys.Edit.Shown(), keys.Resend.Shown(), t.request.restartKey()}
		return slices.Concat(t.request.refusalKeys(), again, t.request.keys(), keys.Shown(keys.CopyCommand, keys.Back))
	}
}

// Update implements screen.Screen.
func (t Tool) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		t.size = msg.Size
	case screen.Refresh:
		t.refresh(msg.Snapshot)
		effects = t.request.followRefusals(msg.Snapshot)
	case screen.JSONEdited:
		t.holdsLatest = false
		t.form.TakeEdit(msg)
	case screen.Typed:
		t.typeText(msg.Input)
	case keys.Action:
		effects = t.act(msg)
	case callsLoaded, storeFailed:
		effects = t.earlier.update(msg)
	case requestEnded:
		effects = t.request.update(msg)
		t.showMisfit(msg.err)
	default:
		effects = t.request.update(msg)
	}
	t.fit()
	return t, effects
}

// refresh follows the tool's definition. A server that is down has no tools, so the last one known stays.
func (t *Tool) refresh(snapshot *workspace.Snapshot) {
	server := t.request.refresh(snapshot)
	if server == nil || server.Status != mcp.OK || server.Catalog == t.catalog {
		return
	}
	t.catalog = server.Catalog
	at := slices.Index(tool.Names(t.catalog.Tools), t.definition.Name)
	t.isGone = at < 0
	if !t.isGone {
		t.adopt(t.catalog.Tools[at])
	}
}

// adopt takes the tool's present definition, and keeps what was typed.
func (t *Tool) adopt(definition tool.Definition) {
	if definition.Raw != t.definition.Raw {
		t.hasChanged = true
	}
	if definition.Schema != t.definition.Schema {
		draft := t.form.Draft()
		t.form = widget.NewArguments(definition.Schema)
		t.form.Restore(draft)
	}
	t.definition = definition
}

func (t *Tool) typeText(input tea.Msg) {
	if t.request.focus == onForm {
		t.holdsLatest = false
		t.form.Type(input)
	} else {
		t.request.focusedReader().Type(input)
	}
}

func (t *Tool) act(action keys.Action) screen.Effects {
	if t.request.focus == onForm {
		if effects, taken := t.form.Act(action); taken {
			t.holdsLatest = false
			return effects
		}
	}
	if effects, taken := t.request.act(action); taken {
		return effects
	}
	switch action {
	case keys.Enter:
		return t.submit()
	case keys.Resend:
		return t.send(asItRuns)
	case keys.Restart:
		return t.send(afterRestart)
	case keys.Earlier:
		t.recall(t.earlier.stepsBack + 1)
	case keys.Later:
		t.recall(t.earlier.stepsBack - 1)
	case keys.CopyCommand:
		line := t.entry.CommandLine("call", sanitize.Line(t.definition.Name), sanitize.JSON(t.sent))
		return screen.Send(screen.Copy{What: "the call as a command", Text: line})
	case keys.Back:
		return leave(*t)
	}
	return nil
}

// submit sends what is in the form, if that is valid.
func (t *Tool) submit() screen.Effects {
	arguments, valid := t.form.Submit()
	if !valid {
		return nil
	}
	t.sent = arguments
	t.sentSchema = t.definition.Schema
	t.shownSent = t.request.services.Secrets.String(arguments)
	t.holdsLatest = true
	t.earlier.add(arguments)
	t.request.reader.Pager.ScrollTo(0)
	return t.send(asItRuns).And(t.storeCall())
}

// send makes the last call again.
func (t *Tool) send(when timing) screen.Effects {
	t.hasChanged = false
	call := toolCall{
		hub:        t.request.services.Hub,
		server:     t.entry.Name,
		name:       t.definition.Name,
		arguments:  t.sent,
		writtenFor: t.sentSchema,
	}
	return t.request.start(when, call.send)
}

// showMisfit goes back to the form if the call was not sent because the tool now takes other arguments.
func (t *Tool) showMisfit(err error) {
	if misfit, ok := errors.AsType[*misfitError](err); ok {
		t.adopt(misfit.definition)
		t.request.focus = onForm
		_, valid := t.form.Submit()
		if valid {
			t.form.ShowFault(fmt.Errorf("the call was not sent: %w", misfit.cause))
		}
	}
}

// misfitError is a call that was not sent, since its arguments do not suit the tool's present definition.
type misfitError struct {
	definition tool.Definition
	cause      error
}

func (e *misfitError) Error() string {
	return "The call was not sent, since the tool now takes other arguments: " + e.cause.Error()
}

// toolCall is the work of one call.
type toolCall struct {
	hub                     Hub
	server, name, arguments string
	// writtenFor is the schema that the arguments were meant for.
	writtenFor string
}

// check also refuses a parameter that has since been removed or renamed. The server would probably ignore it, and
// give a result that seems to be for these arguments.
func (c toolCall) check(schema string) error {
	if err := tool.Validate(schema, c.arguments); err != nil {
		return err
	}
	return tool.CheckStillKnown(c.writtenFor, schema, c.arguments)
}

// send checks the arguments and the result against the definition that the server has now.
func (c toolCall) send(ctx context.Context, caller mcp.Caller) (answer, error) {
	state, definition, err := c.hub.AwaitTool(ctx, c.server, c.name)
	if err != nil {
		c.hub.RecordUnsent(ctx, caller, c.server, c.name)
		return answer{}, err
	}
	if err := c.check(definition.Schema); err != nil {
		c.hub.RecordUnsent(ctx, caller, c.server, c.name)
		return answer{}, &misfitError{definition: definition, cause: err}
	}
	result, err := c.hub.Call(ctx, caller, c.server, c.name, c.arguments)
	if err != nil {
		return answer{}, err
	}
	breaches := conform.ResultBreaches(conform.Revision(state.Info.Protocol), definition, result)
	return answer{result: result, breaches: breaches}, nil
}
