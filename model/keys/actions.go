package keys

import "patchbay/ui"

// Action is something that a key does. It is also the message that a screen gets when that key is pressed.
type Action int

// Table says what each action does.
const (
	NextTab Action = iota + 1
	PreviousTab
	Add
	Import
	Demo
	Help
	Trust
	Activity
	Theme
	Reveal
	ShowWaiting
	Suspend
	Quit
	Interrupt

	Up
	Down
	PageUp
	PageDown
	Top
	Bottom
	Left
	Right
	DetailUp
	DetailDown
	Search
	NextMatch
	PreviousMatch
	Enter
	Back
	Toggle
	Copy
	Save

	NextField
	PreviousField
	Complete
	AddValue
	RemoveValue
	BlankValue
	RawJSON
	External
	NewLine
	Earlier
	Later
	Decline

	Edit
	Resend
	Restart
	NextPane
	ShowResult
	CopyCommand
	Follow
	OpenImage

	Browse
	TakeSuggestion
	Approve
	EditCall
	Reject
	Always

	FilterMode
	ReadOnly
	UsedOnly

	OpenLink
	OtherFlow
	CopyCode
	Logout

	Open
	Reconnect
	Login
	Review
	Filter
	EditFile
	Switch
	Remove
	Mend
	SaveServer
	Share
	Confine
	Widen
	Pane1
	Pane2
	Pane3
	Pane4
	Pane5
	Pane6
	Pane7
	AcceptTool
	AcceptTools
	Pause

	AllowOnce
	AllowProject
	AllowConfined
	Deny
	NotNow
	Revoke

	GrantRead
	GrantWrite
	GrantHost
	Unconfine
	Dismiss
)

// Move returns the movement that an action stands for, or zero if it is not one.
func (a Action) Move() ui.Move {
	switch a {
	case Up:
		return ui.Up
	case Down:
		return ui.Down
	case PageUp:
		return ui.PageUp
	case PageDown:
		return ui.PageDown
	case Top:
		return ui.Top
	case Bottom:
		return ui.Bottom
	default:
		return 0
	}
}
