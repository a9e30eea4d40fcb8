package views

import (
	"patchbay/internal/text/sanitize"
	"patchbay/mcp/config"
	"patchbay/trust"
	"patchbay/ui"
)

// MoreToRead warns a person who is about to decide that they have not seen everything.
func MoreToRead() ui.Line {
	return ui.Line{ui.Warn("  ↓ There is more to read: press pgdn.")}
}

// Review adds all that a person needs in order to judge a project's server.
func Review(page *ui.Page, review trust.Review, sources config.Sources) {
	Definition(page, review.Entry.Spec)
	Source(page, review.Entry, sources)
	if diff := review.Diff(); diff != "" {
		page.Heading("Changed since you approved it")
		page.Diff(diff)
	}
	page.Heading("If you allow it")
	for _, consequence := range review.Consequences() {
		text := sanitize.Strict(consequence.Text)
		if consequence.Risky {
			Warning(page, text)
		} else {
			page.Hang(ui.Line{ui.Faint("· ")}, ui.Text(text))
		}
	}
	if confinement := review.Entry.Confinement; confinement.On {
		page.Field("confined", Grants(confinement.Grants, sources.Home)...)
	}
	if review.Obstacle != "" {
		page.Gap()
		page.Line(ui.Error("You cannot allow it: " + review.Obstacle + "."))
	}
}
