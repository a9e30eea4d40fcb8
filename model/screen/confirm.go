package screen

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/model/keys"
	"patchbay/ui"
)

// Committer previews and makes edits to config files. Its methods may block.
type Committer interface {
	Preview(workspace.Edit) (string, error)
	Commit(workspace.Edit) error
}

// Review describes an edit that the person should look at first.
type Review struct {
	Edit workspace.Edit
	// Title heads the dialog, Verb labels its key, and Done is said afterwards.
	Title, Verb, Done string
	// Parent closes once the edit is made. It may be nil.
	Parent Dialog
}

type confirm struct {
	Reader
	Review
	host      Host
	committer Committer
	saving    bool
}

// Confirm shows an edit's diff, and makes it on enter.
func Confirm(host Host, committer Committer, review Review) tea.Cmd {
	return Async(func() (string, error) { return committer.Preview(review.Edit) }, func(diff string, err error) tea.Cmd {
		switch {
		case err != nil:
			host.Fail(err)
		case diff == "":
			host.Say("The file says that already.")
		default:
			page := &ui.Page{}
			page.Line(ui.Muted(review.Edit.Label))
			page.Gap()
			page.Diff(diff)
			return host.Open(&confirm{Reader{Document: page}, review, host, committer, false})
		}
		return nil
	})
}

func (c *confirm) Title() string { return c.Review.Title }

func (c *confirm) Keys() []keys.Offer {
	return slices.Concat([]keys.Offer{keys.As(keys.Enter, c.Verb), {Action: keys.Back}}, keys.Moves(false))
}

func (c *confirm) Act(action keys.Action) tea.Cmd {
	if action == keys.Back {
		c.host.Close(c)
	}
	if c.Take(action) || action != keys.Enter || c.saving {
		return nil
	}
	c.saving = true
	return Async(func() (bool, error) { return true, c.committer.Commit(c.Edit) }, func(_ bool, err error) tea.Cmd {
		if c.host.Close(c); err != nil {
			c.host.Fail(err)
			return nil
		}
		c.host.Close(c.Parent)
		c.host.Say(c.Done)
		return nil
	})
}
