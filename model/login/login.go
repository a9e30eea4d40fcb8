// Package login is the dialog that logs in to a server.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/auth"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
)

// Backend is what the dialog needs. Its methods may block.
type Backend interface {
	PrepareLogin(ctx context.Context, name string) (*auth.Login, error)
	Logout(ctx context.Context, name string) (string, error)
	Reconnect(name string)
	OpenLink(link string) error
}

type stage int

const (
	offering  stage = iota // a login exists, and nothing has been started
	preparing              // waiting for the server or the issuer
	asking                 // for a client id or a team
	waiting                // for the person
	failed
)

// Dialog is the dialog.
type Dialog struct {
	screen.Form
	host    screen.Host
	backend Backend
	server  string
	stored  string // how the present login is stored

	stage   stage
	cancel  context.CancelFunc // ends the step that is under way
	login   *auth.Login
	choices auth.Choices
	attempt *auth.Attempt
	paste   *ui.Input
	pager   ui.Pager
	fault   error
}

// Open shows the dialog. A server with no working login starts at once.
func Open(host screen.Host, backend Backend, server, stored string) tea.Cmd {
	d := &Dialog{host: host, backend: backend, server: server, stored: stored, cancel: func() {}}
	if stored != "" {
		return host.Open(d)
	}
	return tea.Batch(host.Open(d), d.prepare())
}

// Title implements screen.Dialog.
func (d *Dialog) Title() string { return "Log in to " + d.server }

// step starts a stage, and abandons the one before.
func (d *Dialog) step(stage stage) context.Context {
	d.cancel()
	ctx, cancel := context.WithCancel(d.host.Context())
	d.stage, d.cancel, d.fault = stage, cancel, nil
	return ctx
}

// proceeds reports whether a step that has ended should lead to the next.
func (d *Dialog) proceeds(ctx context.Context, err error) bool {
	if ctx.Err() == nil && err != nil {
		d.stage, d.fault = failed, err
	}
	return ctx.Err() == nil && err == nil
}

func (d *Dialog) prepare() tea.Cmd {
	ctx := d.step(preparing)
	return screen.Async(func() (*auth.Login, error) { return d.backend.PrepareLogin(ctx, d.server) }, func(login *auth.Login, err error) tea.Cmd {
		if !d.proceeds(ctx, err) {
			return nil
		}
		d.login, d.Fields = login, nil
		if login.ClientAdvice != "" {
			d.Fields = append(d.Fields, screen.TextField("Client id", d.choices.ClientID, "", login.ClientAdvice+" It is remembered once the login works."))
			d.Fields[0].Required = true
		}
		if login.AsksTeam {
			d.Fields = append(d.Fields, screen.TextField("Team ID", "", "optional", "The Slack workspace, such as T01234567. Leave it empty to choose in the browser."))
		}
		if d.Fields == nil {
			return d.begin()
		}
		d.stage = asking
		return nil
	})
}

func (d *Dialog) submit() tea.Cmd {
	if d.login.ClientAdvice != "" {
		if d.choices.ClientID = strings.TrimSpace(d.Fields[0].Value()); d.choices.ClientID == "" {
			d.Fault = errors.New("Type or paste the client id.")
			return nil
		}
	}
	if d.login.AsksTeam {
		d.choices.Team = d.Fields[len(d.Fields)-1].Value()
	}
	return d.begin()
}

func (d *Dialog) begin() tea.Cmd {
	ctx, login, choices := d.step(preparing), d.login, d.choices
	return screen.Async(func() (*auth.Attempt, error) { return login.Begin(ctx, choices) }, func(attempt *auth.Attempt, err error) tea.Cmd {
		if err != nil {
			d.proceeds(ctx, err)
			return nil
		}
		// Even an abandoned attempt is waited for, which closes its port.
		wait := screen.Async(func() (bool, error) { return true, attempt.Wait(ctx) }, func(_ bool, err error) tea.Cmd {
			if d.proceeds(ctx, err) {
				d.close()
				d.host.Say("Logged in to " + d.server + ".")
				d.backend.Reconnect(d.server)
			}
			return nil
		})
		if ctx.Err() != nil {
			return wait
		}
		d.stage, d.attempt, d.paste = waiting, attempt, ui.NewInput("", "http://localhost…/callback?code=…")
		return tea.Batch(wait, d.openLink(), d.nextRefusal(ctx, attempt))
	})
}

func (d *Dialog) openLink() tea.Cmd {
	link := d.attempt.Link
	return func() tea.Msg {
		_ = d.backend.OpenLink(link) // the link is on the screen
		return nil
	}
}

func (d *Dialog) nextRefusal(ctx context.Context, attempt *auth.Attempt) tea.Cmd {
	return func() tea.Msg {
		select {
		case <-ctx.Done():
			return nil
		case err := <-attempt.Refusals():
			return screen.Then(func() tea.Cmd {
				d.fault = fmt.Errorf("An answer from the browser was not taken: %w.", err)
				return d.nextRefusal(ctx, attempt)
			})
		}
	}
}

func (d *Dialog) close() {
	d.cancel()
	d.host.Close(d)
}

// Refresh abandons the login of a server that may no longer be contacted.
func (d *Dialog) Refresh() tea.Cmd {
	if server, err := d.host.Snapshot().Find(d.server); err != nil || server.Journal == nil {
		d.close()
		d.host.Fail(errors.New("The login was abandoned: " + d.server + " is not running."))
	}
	return nil
}

func (d *Dialog) byCode() bool { return d.stage == waiting && d.attempt.UserCode != "" }

// Busy implements screen.Screen.
func (d *Dialog) Busy() bool { return d.byCode() }

// Typing implements screen.Screen.
func (d *Dialog) Typing() bool { return d.stage == asking || d.stage == waiting && !d.byCode() }

// Type takes a paste of the whole address at once, with no need for enter.
func (d *Dialog) Type(msg tea.Msg) tea.Cmd {
	if d.stage == asking {
		return d.Form.Type(msg)
	}
	if _, pasted := msg.(tea.PasteMsg); d.paste.Update(msg) && pasted {
		d.offer()
	}
	return nil
}

func (d *Dialog) offer() {
	if d.fault = d.attempt.Paste(d.paste.Value()); d.fault != nil {
		d.fault = fmt.Errorf("That was not taken: %w.", d.fault)
	}
	d.paste.Set("")
}

// Keys implements screen.Screen.
func (d *Dialog) Keys() []keys.Offer {
	var offers []keys.Offer
	switch d.stage {
	case offering:
		offers = []keys.Offer{keys.As(keys.Enter, "log in again"), {Action: keys.Logout}}
	case failed:
		offers = []keys.Offer{keys.As(keys.Enter, "try again")}
	case asking:
		offers = append(d.Form.Keys(), keys.As(keys.Enter, "go on"))
	case waiting:
		other := keys.If(d.login.Device, keys.OtherFlow, "This issuer offers no device code.")
		if offers = []keys.Offer{keys.As(keys.Copy, "copy link"), {Action: keys.OpenLink}, other, {Action: keys.Enter, Quiet: true}}; d.byCode() {
			other = keys.If(d.login.Browser, keys.OtherFlow, "This issuer offers only the device code.")
			other.Label = "use a link"
			offers = []keys.Offer{keys.As(keys.Copy, "copy link"), {Action: keys.CopyCode}, {Action: keys.OpenLink}, other}
		}
		offers = append(offers, keys.Moves(true)...)
	}
	return append(offers, keys.As(keys.Back, "cancel"))
}

// Act implements screen.Screen.
func (d *Dialog) Act(action keys.Action) tea.Cmd {
	switch {
	case action == keys.Back:
		d.close()
	case d.stage == asking && d.Take(action):
	case action == keys.Enter && d.stage == asking:
		return d.submit()
	case action == keys.Enter && d.stage == waiting:
		d.offer()
	case action == keys.Enter:
		return d.prepare()
	case action == keys.Logout:
		d.close()
		return screen.Report(d.host, func() (string, error) { return d.backend.Logout(d.host.Context(), d.server) })
	case action == keys.Copy:
		return screen.Copy(d.host, "the link", d.attempt.Link)
	case action == keys.CopyCode:
		return screen.Copy(d.host, "the code", d.attempt.UserCode)
	case action == keys.OpenLink:
		return d.openLink()
	case action == keys.OtherFlow:
		d.choices.Device = !d.byCode()
		return d.begin()
	default:
		d.pager.Move(action.Move(), d.page(0))
	}
	return nil
}

// View implements screen.Screen.
func (d *Dialog) View(width, height int) []ui.Line {
	switch d.stage {
	case offering:
		return ui.Notice(width, "You are logged in to "+d.server+".", "The login is "+d.stored+". It stays in use until a new one has succeeded.")
	case preparing:
		return ui.Notice(width, "Asking "+d.server+" how to log in…")
	case failed:
		return ui.Notice(width, "The login did not succeed.", d.fault.Error())
	case asking:
		return d.Form.View(width, height)
	}
	var below ui.Page
	if d.byCode() {
		left := max(time.Until(d.attempt.Expires), 0)
		below.Line(ui.Muted(fmt.Sprintf("Waiting for your approval. The code expires in %d:%02d.", int(left.Minutes()), int(left.Seconds())%60)))
	} else {
		below.Line(ui.Strong("2  "), ui.Text(cmp.Or(d.attempt.Note, "If the browser is on another machine, paste the address that it ends on:")))
		below.Line(slices.Concat(ui.Line{ui.S(themes.Accent, "›  ")}, d.paste.View(width-8, true))...)
	}
	if d.fault != nil {
		below.Line(ui.S(themes.Error, d.fault.Error()))
	}
	ending := ui.Indent(below.All(width-3), 2)
	// The link has the whole width and no margin, so that selecting it copies nothing else.
	above := d.pager.View(width+1, height-len(ending)-1, d.page(width))
	return slices.Concat(above, []ui.Line{nil}, ending)
}

func (d *Dialog) page(width int) *ui.Page {
	page := &ui.Page{}
	page.Hang(ui.Line{ui.Strong("  1  ")}, ui.Text("Open this link, and log in with "+d.login.Issuer+":"))
	page.Line()
	page.Line(ui.Link(d.attempt.Link))
	if d.byCode() {
		page.Line()
		page.Line(ui.Strong("  2  "), ui.Text("Enter this code there: "), ui.Strong(d.attempt.UserCode))
		page.Line()
		for _, line := range ui.Indent(ui.Big(d.attempt.UserCode, width-6), 5) {
			page.Line(line...)
		}
	}
	return page
}
