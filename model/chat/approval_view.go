package chat

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/threads"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/sanitize"
	"patchbay/ui"
	"patchbay/ui/views"
)

func (a *approval) fit() {
	if a.stage == editingArguments {
		a.arguments.Fit(a.size)
		return
	}
	if a.stage == explainingRejection {
		a.reason.Fit(a.size.Width - ui.Margin - 3)
	}
	// One row is kept for the warning that there is more to read.
	a.pager.Fit(a.size.Narrower(ui.Margin).Shorter(len(a.reasonView()) + 1))
}

func (a approval) View() []ui.Line {
	if a.stage == editingArguments {
		return a.arguments.View()
	}
	lines := ui.Indent(a.pager.View(), ui.Margin)
	if a.pager.HasMore() {
		lines = append(lines, views.MoreToRead())
	}
	return append(lines, a.reasonView()...)
}

func (a approval) reasonView() []ui.Line {
	if a.stage != explainingRejection {
		return nil
	}
	return []ui.Line{nil, append(ui.Line{ui.Space(ui.Margin), ui.Accent("› ")}, a.reason.View()...)}
}

// describeWaitingCall shows all that a call would do, with nothing invisible.
func describeWaitingCall(call threads.PlannedCall, secrets *redact.Redactor) *ui.Page {
	page := &ui.Page{}
	page.Field("tool", ui.Strong(sanitize.Strict(call.Tool)))
	if call.Server != "" {
		page.Field("server", ui.Text(call.Server))
	}
	if call.Reason != "" {
		page.Field("asks since", ui.Warn(secrets.String(call.Reason)))
	}
	warnOfChange(page, call.Change)
	warnOfSecrets(page, secrets.MaskedIn(call.Arguments))
	page.Gap()
	for name, value := range jsontext.Members(gjson.Parse(call.Arguments)) {
		isInDiff := call.Diff != "" && slices.Contains([]string{"content", "old_string", "new_string"}, name)
		if !isInDiff {
			addArgument(page, secrets.String(name), secrets.String(argumentText(value)))
		}
	}
	if call.Diff != "" {
		if number := firstChangedLine(call.Diff); number > 1 {
			page.Field("line", ui.Code(strconv.Itoa(number)))
		}
		page.Gap()
		page.Diff(secrets.String(call.Diff))
	}
	addOfferedCommands(page, call.Commands)
	if call.Change.Diff != "" {
		page.Heading("What changed in the tool")
		page.Diff(secrets.String(call.Change.Diff))
	}
	return page
}

func warnOfChange(page *ui.Page, change threads.ToolChange) {
	if change.Added {
		views.Warning(page, "This tool is new: its server did not have it when you first connected.")
	}
	if change.Diff != "" {
		views.Warning(page, "This tool has changed since you last accepted it. The change is below.")
	}
	if change.Lapsed {
		views.Warning(page, `Your "always" no longer counts, since the tool or its server has changed.`)
	}
}

func addOfferedCommands(page *ui.Page, patterns []string) {
	if len(patterns) == 0 {
		return
	}
	page.Heading(`"Always" would allow`)
	for _, pattern := range patterns {
		page.Line(ui.Code(sanitize.Strict(pattern)))
	}
}

func warnOfSecrets(page *ui.Page, names []string) {
	if len(names) == 0 {
		return
	}
	var masks []string
	for _, name := range names {
		masks = append(masks, redact.Mask(name))
	}
	list := strings.Join(masks, ", ")
	views.Warning(page, "This call holds a secret of yours, shown as "+list+". It runs with the real value.")
}

// argumentText shows a string as it is, and any other value as JSON. An empty string needs its quotes to be seen.
func argumentText(value gjson.Result) string {
	if value.Type == gjson.String && value.Str != "" {
		return value.Str
	}
	return jsontext.Indent(value.Raw)
}

func addArgument(page *ui.Page, name, text string) {
	label := sanitize.Strict(name)
	if len(label) > ui.LabelWidth {
		page.Line(ui.Muted(label))
		label = ""
	}
	for line := range strings.SplitSeq(text, "\n") {
		page.Field(label, ui.Code(sanitize.Strict(line)))
		label = ""
	}
}
