package screen

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
)

// Request is a message in which a screen asks the root for something.
type Request interface {
	isRequest()
}

// request makes the struct that embeds it a Request.
type request struct{}

func (request) isRequest() {}

// Say shows a message until the next key. An empty one shows nothing.
type Say struct {
	request
	Text string
}

// Fail shows an error until the next key.
type Fail struct {
	request
	Err error
}

// Open shows a dialog that the person asked for.
type Open struct {
	request
	Dialog Screen
}

// Interrupt shows a dialog that the person did not ask for. It stays out of view while they have a draft, and takes
// no key until their typing has paused.
type Interrupt struct {
	request
	Dialog Screen
}

// Withdraw closes the dialogs that the sender opened with Interrupt.
type Withdraw struct{ request }

// AwaitPause keeps keys from the dialog that sends it until the typing has paused. A dialog sends it when it goes on
// to another question, so that a key that is held down cannot answer one that was never seen.
type AwaitPause struct{ request }

// Close closes the dialog that sends it.
type Close struct {
	request
	// Result goes to the screen that opened the dialog, as the outcome of one of its commands would. It may be nil.
	Result tea.Msg
}

// Copy puts text on the clipboard.
type Copy struct {
	request
	// What names the text in the message that the person sees.
	What string
	Text string
}

// OpenLink opens an http(s) link in the person's browser. A failure is not shown, so the link must be on the screen.
type OpenLink struct {
	request
	Link string
}

// EditJSON opens text in the person's editor. The sender then gets a JSONEdited.
type EditJSON struct {
	request
	Text string
}

// JSONEdited brings back what the person saved in their editor.
type JSONEdited struct {
	Text string
	Err  error
}

// Save writes new files in the working directory. It never overwrites one.
type Save struct {
	request
	// Stem is the start of each file's name.
	Stem  string
	Files []File
	// Done is the start of the message that names the files, such as "Saved".
	Done string
}

// File is the content of a file to be saved.
type File struct {
	Extension string
	Data      []byte
}

// ConfirmEdit shows the diff of an edit to a config file. If the person saves it, the sender gets an EditSaved.
type ConfirmEdit struct {
	request
	Edit  workspace.Edit
	Title string
	// Verb labels the key that saves the edit.
	Verb string
	// Done is said afterwards.
	Done string
}

// EditSaved reports that an edit which the screen asked to confirm has been saved.
type EditSaved struct{}

// ShowOverview goes to the Overview.
type ShowOverview struct{ request }

// ShowTool goes to a tool in its server's tab.
type ShowTool struct {
	request
	Server, Tool string
}

// LogIn opens the login dialog of a server.
type LogIn struct {
	request
	Server *workspace.Server
}

// CallTool opens the dialog that calls a tool.
type CallTool struct {
	request
	Server *workspace.Server
	Tool   tool.Definition
}

// KeepForm keeps the dialog of a tool, a resource or a prompt, so that it opens again with what was typed in it.
type KeepForm struct {
	request
	Dialog Screen
}

// Fetch opens the dialog that reads a resource or gets a prompt.
type Fetch struct {
	request
	Server  string
	Listing tool.Listing
}
