package call

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// suggested brings the server's completions for a field.
type suggested struct {
	// number is that of the request for them. Only the latest request's are shown.
	number int
	values []string
}

// Fetch is the dialog that reads a resource or gets a prompt. For a template or a prompt it has a form too.
type Fetch struct {
	listing tool.Listing
	// origin is where the server is defined.
	origin string
	// listingsVersion is the server's when the listing was last asked for. It is 0 until the first snapshot.
	listingsVersion int

	form        widget.Form
	completions int

	request request
	// sent holds the values of the last request.
	sent map[string]string
	// uri is that of the resource that was read. It is "" for a prompt.
	uri string
	// followed counts the updates of each resource that is being followed, by its URI.
	followed     map[string]int
	shownUpdates int
	size         ui.Size
}

// newFetch fills the form with the values that were typed in it before.
func newFetch(services Services, server string, listing tool.Listing, typed map[string]string) Fetch {
	return Fetch{
		listing: listing,
		form:    listingForm(listing, typed),
		request: request{services: services, server: server, stem: server + "-" + listing.Name},
	}
}

func (f Fetch) hasForm() bool { return len(f.form.Fields()) > 0 }

func (f Fetch) isEditing() bool { return f.request.focus == onForm }

// Title implements screen.Screen.
func (f Fetch) Title() string {
	return f.request.server + " › " + ui.Brief(cmp.Or(f.listing.URI, f.listing.Name))
}

// Typing implements screen.Screen.
func (f Fetch) Typing() bool { return f.request.typing() }

// Placement gives the dialog the whole body, in which it draws its own panes.
func (Fetch) Placement() screen.Placement { return screen.Tiled }

// WheelAction implements screen.Scroller.
func (f Fetch) WheelAction(wheel screen.Wheel) keys.Action {
	return f.request.layout.wheelAction(wheel, f.request.focus)
}

// Keys implements screen.Screen.
func (f Fetch) Keys() []keys.Shortcut {
	if f.isEditing() {
		get := []keys.Shortcut{keys.Enter.As("get")}
		return slices.Concat(get, f.form.Keys(), f.request.keysInForm(), keys.Shown(keys.Back))
	}
	if f.request.hasAllKeys() {
		return f.request.keys()
	}
	follow := keys.Follow.Shown()
	if f.isFollowing() {
		follow = keys.Follow.As("stop following")
	}
	own := []keys.Shortcut{
		keys.Edit.Shown().OnlyIf(f.hasForm(), "It takes no arguments."),
		keys.Resend.As("reload"),
		f.request.restartKey(),
		follow.OnlyIf(f.uri != "", "Only a resource can be followed."),
	}
	return slices.Concat(f.request.refusalKeys(), own, f.request.keys(), keys.Shown(keys.Back))
}

func (f Fetch) isFollowing() bool {
	_, following := f.followed[f.uri]
	return following
}

// Update implements screen.Screen.
func (f Fetch) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	effects := f.handle(msg)
	if isStale := f.followed[f.uri] > f.shownUpdates; isStale && !f.isEditing() && !f.request.running {
		effects = effects.And(f.send(asItRuns))
	}
	f.request.fit(f.size, f.hasForm())
	if !f.request.layout.isFormFolded() {
		f.form.Fit(f.request.layout.form.Inside().Shorter(len(f.description())))
	}
	return f, effects
}

func (f *Fetch) handle(msg tea.Msg) screen.Effects {
	switch msg := msg.(type) {
	case screen.Resize:
		f.size = msg.Size
	case screen.Refresh:
		searching := f.request.followRefusals(msg.Snapshot)
		return searching.And(f.refresh(msg.Snapshot))
	case relisted:
		f.adopt(msg)
	case suggested:
		if msg.number == f.completions && f.hasForm() {
			f.form.Focused().Suggestions = msg.values
		}
	case screen.Typed:
		return f.typeText(msg.Input)
	case keys.Action:
		if f.isEditing() {
			return f.actOnForm(msg)
		}
		return f.actOnOutcome(msg)
	default:
		return f.request.update(msg)
	}
	return nil
}

func (f *Fetch) typeText(input tea.Msg) screen.Effects {
	if !f.isEditing() {
		f.request.focusedReader().Type(input)
		return nil
	}
	f.form.Type(input)
	return f.complete()
}

func (f *Fetch) actOnForm(action keys.Action) screen.Effects {
	if effects, taken := f.request.act(action); taken {
		return effects
	}
	switch action {
	case keys.Enter:
		return f.submit()
	case keys.Back:
		return leave(*f)
	case keys.Complete:
		// Asking again would narrow the suggestions to the one that was just taken.
		f.form.Act(action)
		return nil
	default:
		f.form.Act(action)
		return f.complete()
	}
}

func (f *Fetch) actOnOutcome(action keys.Action) screen.Effects {
	effects, taken := f.request.act(action)
	if taken {
		return effects
	}
	switch action {
	case keys.Resend:
		return f.send(asItRuns)
	case keys.Restart:
		return f.send(afterRestart)
	case keys.Follow:
		return f.follow(!f.isFollowing())
	case keys.Back:
		return leave(*f)
	}
	return nil
}

func (f *Fetch) follow(on bool) screen.Effects {
	if on {
		f.shownUpdates = 0
	}
	return screen.Run(f.followCommand(on))
}

func (f Fetch) followCommand(on bool) tea.Cmd {
	services := f.request.services
	return func() tea.Msg {
		if err := services.Hub.Follow(services.Context, panelCaller(), f.request.server, f.uri, on); err != nil {
			return screen.Fail{Err: err}
		}
		return nil
	}
}

func (f Fetch) values() map[string]string {
	values := map[string]string{}
	for _, field := range f.form.Fields() {
		if value := field.Value(); value != "" {
			values[field.Label] = value
		}
	}
	return values
}

// complete asks the server for completions of the focused field.
func (f *Fetch) complete() screen.Effects {
	field := f.form.Focused()
	if field == nil {
		return nil
	}
	f.completions++
	return screen.Run(f.completeCommand(field.Label, f.values()))
}

func (f Fetch) completeCommand(argument string, values map[string]string) tea.Cmd {
	server := f.request.server
	services := f.request.services
	return func() tea.Msg {
		// Many servers have no completions, so a failure only means that there are none.
		found, _ := services.Hub.Complete(services.Context, panelCaller(), server, f.listing, argument, values)
		return suggested{number: f.completions, values: found.Values}
	}
}

// submit sends what is in the form, if that is valid.
func (f *Fetch) submit() screen.Effects {
	values := f.values()
	uri, err := f.resolve(values)
	f.form.Fault = err
	if err != nil {
		return nil
	}
	f.sent = values
	f.uri = uri
	return f.send(asItRuns)
}

// send makes the last request again.
func (f *Fetch) send(when timing) screen.Effects {
	f.shownUpdates = f.followed[f.uri]
	return f.request.start(when, f.get)
}

func (f Fetch) get(ctx context.Context, caller mcp.Caller) (answer, error) {
	hub := f.request.services.Hub
	if f.uri == "" {
		result, err := hub.Prompt(ctx, caller, f.request.server, f.listing.Name, f.sent)
		return judged(result, err, conform.PromptBreaches)
	}
	result, err := hub.Read(ctx, caller, f.request.server, f.uri)
	return judged(result, err, conform.ReadBreaches)
}

func judged(result tool.Result, err error, breaches func(tool.Result) []string) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	return answer{result: result, breaches: breaches(result)}, nil
}

// resolve checks the form's values, and returns the URI that they give.
func (f *Fetch) resolve(values map[string]string) (uri string, err error) {
	for i, field := range f.form.Fields() {
		if field.Required && values[field.Label] == "" {
			f.form.Focus(i)
			return "", fmt.Errorf("%s is required", field.Label)
		}
	}
	if f.listing.Template {
		return tool.FillTemplate(f.listing.URI, values)
	}
	return f.listing.URI, nil
}
