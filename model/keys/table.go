package keys

import "strings"

// bind makes a row of the table. Its keys are separated by spaces.
func bind(action Action, keys, label, help string) Binding {
	return Binding{Action: action, Keys: strings.Fields(keys), Label: label, Help: help}
}

// Table lists every key, by the place where it works.
func Table() []Group {
	return []Group{
		{Title: "Everywhere", Bindings: []Binding{
			bind(NextTab, "tab", "next", "Next tab"),
			bind(PreviousTab, "shift+tab", "previous", "Previous tab"),
			bind(Add, "a", "add", "Add a server"),
			bind(Import, "i", "import", "Import servers from other clients"),
			bind(Demo, "D", "demo", "Try the demo, while you have no servers"),
			bind(Trust, "t", "trust", "Approvals and denials"),
			bind(Theme, "T", "theme", "Next theme"),
			bind(Reveal, "U f2", "unmask", "Show the secrets that are masked in this view"),
			bind(ShowWaiting, "ctrl+l", "look now", "Show a dialog that waits for you to finish typing"),
			bind(Help, "? f1", "help", "These keys"),
			bind(Suspend, "ctrl+z", "suspend", "Suspend to the shell"),
			bind(Quit, "q", "quit", "Quit"),
			bind(Interrupt, "ctrl+c", "quit", "Interrupt the agent, or else clear the chat's draft, or else quit"),
		}},
		{Title: "Lists and text", Bindings: []Binding{
			bind(Up, "up k", "up", "Up"),
			bind(Down, "down j", "down", "Down"),
			bind(PageUp, "pgup", "page up", "A page up"),
			bind(PageDown, "pgdown", "page down", "A page down"),
			bind(Top, "home g", "top", "To the top"),
			bind(Bottom, "end G", "bottom", "To the bottom"),
			bind(Left, "left h", "left", "Previous pane or choice"),
			bind(Right, "right l", "right", "Next pane or choice"),
			bind(DetailUp, "K shift+up", "scroll up", "Scroll the detail up; on the Overview, the calls"),
			bind(DetailDown, "J shift+down", "scroll", "Scroll the detail down; on the Overview, the calls"),
			bind(Search, "/", "search", "Search; on the Overview, find a tool on any server"),
			bind(NextMatch, "n", "next match", "Next match in a text"),
			bind(PreviousMatch, "N", "previous match", "Previous match in a text"),
			bind(Toggle, "space", "toggle", "Tick or untick"),
			bind(Enter, "enter", "choose", "Choose, or send"),
			bind(Copy, "y ctrl+y", "copy", "Copy what is shown"),
			bind(Save, "s ctrl+s", "save", "Save a result or a filter; export a log or the traffic"),
			bind(Back, "esc", "back", "Back out"),
		}},
		{Title: "The Overview", Bindings: []Binding{
			bind(Activity, "A", "activity", "Give the whole tab to the calls and the clients, or go back"),
		}},
		{Title: "Forms", Bindings: []Binding{
			bind(NextField, "tab", "next field", "Next field"),
			bind(PreviousField, "shift+tab", "previous field", "Previous field"),
			bind(Complete, "ctrl+n", "complete", "Take the next suggestion"),
			bind(AddValue, "ctrl+n", "add", "Add an item to a list, an entry to a map, or an optional object"),
			bind(RemoveValue, "ctrl+d", "remove", "Remove the item, entry or optional object that the field is in"),
			bind(BlankValue, "ctrl+t", "empty or null", "Send an empty text or null instead of nothing"),
			bind(RawJSON, "ctrl+r", "JSON", "Switch between the form and raw JSON"),
			bind(External, "ctrl+g", "$EDITOR", "Edit the JSON in your editor"),
			bind(NewLine, "ctrl+j alt+enter shift+enter", "new line", "A line break"),
			bind(Earlier, "pgup", "earlier call", "The arguments of an earlier call"),
			bind(Later, "pgdown", "later call", "The arguments of a later call"),
			bind(ShowResult, "ctrl+o", "result", "Go to the last result, without sending"),
			bind(Decline, "ctrl+x", "decline", "Decline a server's question"),
		}},
		{Title: "A result", Bindings: []Binding{
			bind(Edit, "e", "edit", "Edit the arguments"),
			bind(Resend, "r", "resend", "Send it again"),
			bind(Restart, "R", "restart", "Restart the server, or reconnect to it, and send it again"),
			bind(NextPane, "tab", "next pane", "Go to its log, and from there to the form"),
			bind(CopyCommand, "c", "copy command", "Copy the call as a `patchbay mcp call` line"),
			bind(Follow, "f", "follow", "Follow a resource's updates, or stop"),
			bind(OpenImage, "o ctrl+o", "open image", "Open the image in view in the system's viewer; again, the next"),
		}},
		{Title: "The chat", Bindings: []Binding{
			bind(Browse, "ctrl+o", "tool calls",
				"Go through the tool calls; enter opens one with its result and its traffic"),
			bind(Approve, "y", "approve", "Approve the call"),
			bind(EditCall, "e", "edit", "Edit its arguments, and run it with those"),
			bind(Reject, "n", "reject", "Reject it, with a message for the model"),
			bind(Always, "a", "always", "Always allow this tool or command in this project; enter confirms"),
		}},
		{Title: "The filter preview", Bindings: []Binding{
			bind(FilterMode, "ctrl+t", "other list", "Switch between allowedTools and disabledTools"),
			bind(ReadOnly, "ctrl+r", "read-only", "Keep only the read-only tools"),
			bind(UsedOnly, "ctrl+o", "used", "Keep only the tools that have been called"),
		}},
		{Title: "A server, on its row or in its tab", Bindings: []Binding{
			bind(Open, "enter", "open",
				"Review it if it is untrusted, else log in if it uses OAuth, else open its tab"),
			bind(Filter, "f", "filter", "Preview and change its tool filter"),
			bind(EditFile, "e", "edit", "Open its file in your editor"),
			bind(Switch, "d", "switch off", "Switch it off, or on"),
			bind(Remove, "x delete", "remove", "Remove it from its file"),
			bind(Mend, "m", "mend", "Choose what a relative path in its arguments means"),
			bind(SaveServer, "S", "save server", "Save the server of the command line as an entry"),
			bind(Share, "H", "share", "Let one process serve all your clients, or end that"),
			bind(Reconnect, "r", "reconnect", "Reconnect, or restart"),
			bind(Login, "L", "log in", "Log in, or out"),
			bind(Review, "v", "review", "Review the project's entry of this name"),
		}},
		{Title: "A server's tab", Bindings: []Binding{
			bind(Pane1, "1", "tools", "Tools"),
			bind(Pane2, "2", "resources", "Resources"),
			bind(Pane3, "3", "prompts", "Prompts"),
			bind(Pane4, "4", "logs", "Logs"),
			bind(Pane5, "5", "traffic", "Traffic"),
			bind(Pane6, "6", "config", "Config"),
			bind(Pane7, "7", "check", "Check: its faults and warnings"),
			bind(AcceptTool, "c", "accept change", "Accept the change to this tool"),
			bind(AcceptTools, "C", "accept all", "Accept the changes to all its tools"),
			bind(Pause, "p space", "pause", "Pause or follow the log or the traffic"),
		}},
		{Title: "Login", Bindings: []Binding{
			bind(OpenLink, "o ctrl+o", "open link", "Open the link in the browser"),
			bind(OtherFlow, "tab", "use a device code", "Switch between the link and a device code"),
			bind(CopyCode, "c", "copy code", "Copy the device code"),
			bind(Logout, "x", "log out", "Revoke and delete the login"),
		}},
		{Title: "Trust", Bindings: []Binding{
			bind(AllowOnce, "o", "once", "Allow once"),
			bind(AllowProject, "p", "project", "Allow for this project, until changed; enter confirms"),
			bind(Deny, "d", "deny", "Deny forever: by name, in every project"),
			bind(NotNow, "n esc", "not now", "Not now"),
			bind(Revoke, "x delete", "revoke", "Revoke an approval or a denial"),
		}},
	}
}
