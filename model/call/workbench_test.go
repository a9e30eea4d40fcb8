package call_test

import (
	"errors"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/mcp"
	"patchbay/mcp/journal"
	"patchbay/mcp/recall"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
	"patchbay/ui"
)

const stricterTool = `{"name": "echo", "inputSchema": {"type": "object", "required": ["text", "mode"],
	"properties": {"text": {"type": "string"}, "mode": {"type": "string"}}}}`

func wide() screen.Resize   { return screen.Resize{Size: ui.Size{Width: 140, Height: 30}} }
func narrow() screen.Resize { return screen.Resize{Size: ui.Size{Width: 80, Height: 21}} }

func TestThePanesFillEverySizeInEveryState(t *testing.T) {
	b := newBench(t)
	d := b.openTool().Type("hi")
	check := func() {
		for _, width := range []int{0, 1, 20, 80, 109, 110, 250} {
			for _, height := range []int{0, 1, 4, 7, 21, 60} {
				lines := d.Send(screen.Resize{Size: ui.Size{Width: width, Height: height}}).Screen.View()
				if width < 20 || height < 7 {
					continue
				}
				Equal(t, len(lines), height)
				for _, line := range lines {
					Equal(t, line.Width(), width)
				}
			}
		}
	}
	check()
	d.Press("enter").Sees("● done")
	b.hub.journal.Print(journal.Stderr, strings.Repeat("long ", 100))
	d.Send(b.refresh())
	for range 3 {
		check()
		d.Press("tab")
	}
}

func TestTheResultStaysBesideTheFormWhileThatIsEdited(t *testing.T) {
	d := showTool(t).Send(wide()).Type("one").Press("enter").Sees("● done")
	d.Press("e").Type(" more").Sees("one more", `got {"text":"one"}`)
	d.Send(narrow()).Sees("one more", "● done").Lacks("got")
	d.Press("ctrl+o").Sees(`got {"text":"one"}`)
}

func TestASecretLeavesTheFormBesideTheResult(t *testing.T) {
	showTool(t).Send(wide()).Type("very-secret-token").Press("enter").Sees("● done").Lacks("very-secret")
	prompt := tool.Listing{URI: "a://{b}", Template: true, Params: []tool.Param{{Name: "b"}}}
	showListing(t, prompt).Send(wide()).Type("very-secret-token").Press("enter").Sees("● done").Lacks("very-secret")
}

func TestOnlyTheLogOfTheLastCallShows(t *testing.T) {
	b := newBench(t)
	b.hub.journal.Print(journal.Stderr, "before")
	d := b.openTool().Type("hi").Press("enter")
	b.hub.journal.Print(journal.Stderr, "during very-secret-token")
	d.Sees("● done", "during [masked TOKEN]").Lacks("before")
	Equal(t, panel.Requested[screen.Copy](d.Press("tab", "y")).Text, "during [masked TOKEN]\n")
	d.Press("r").Sees("● done").Lacks("during")
}

func TestARestartSendsTheCallAgainOrSaysWhyNot(t *testing.T) {
	b := newBench(t)
	d := b.openTool().Type("hi").Press("enter").Sees("● done")

	b.hub.restart = func() error {
		b.hub.journal.Print(journal.Stderr, "SyntaxError")
		return &mcp.UnavailableError{Server: "s", Status: mcp.Failed, Reason: "it exited"}
	}
	d.Press("R").Sees("the server did not start", "it exited", "SyntaxError")

	b.hub.restart = func() error { return nil }
	d.Press("R").Sees("● done · restarted", `got {"text":"hi"}`).Lacks("SyntaxError")

	b.hub.definition = stricterTool
	d.Send(wide()).Press("R").Sees("The call was not sent", "mode is required", "definition has changed")
	Equal(t, d.Screen.Typing(), true)
}

func TestABreachOfTheOutputSchemaIsShown(t *testing.T) {
	b := newBench(t)
	b.hub.definition = `{"name": "echo", "outputSchema": {"type": "object"}}`
	b.openTool().Press("enter").Sees("invalid result", "! ", "structuredContent", "got {}")
}

func TestTheFormFollowsTheDefinitionAndKeepsTheDraft(t *testing.T) {
	b := newBench(t)
	d := b.openTool().Type("half a thought")
	b.hub.definition = stricterTool
	d.Send(b.refresh()).Sees("half a thought", "mode", "definition has changed").Lacks("count")
	b.hub.definition = `{"name": "other"}`
	d.Send(b.refresh()).Sees("half a thought", "no longer has this tool")
}

func TestLeavingAFormKeepsWhatWasTyped(t *testing.T) {
	b := newBench(t)
	b.leave(b.openTool().Type("draft").Press("tab").Type("not a number"))
	b.openTool().Sees("draft", "not a number")

	template := tool.Listing{URI: "city://{name}", Template: true, Params: []tool.Param{{Name: "name"}}}
	b.leave(b.openListing(template).Type("Quito"))
	b.openListing(template).Sees("Quito")
}

func TestARecalledCallNamesWhatItLacksAndTheDraftComesBack(t *testing.T) {
	b := newBench(t)
	b.store.earlier = []recall.Call{{Arguments: `{"count":7}`, Omitted: []string{"text"}}}
	d := b.openTool().Send(wide()).Sees("Earlier calls").Type("draft")
	d.Press("pgup").Sees("Left out as secret: text", "earlier call 1 of 1").Lacks("draft")
	d.Press("enter").Sees("text is required")
	d.Press("pgdown").Sees("draft").Lacks("Left out")
}

func TestAStoreThatFailsStopsNoCall(t *testing.T) {
	b := newBench(t)
	b.store.err = errors.New("disk full")
	d := b.openTool().Type("hi").Press("enter").Sees("● done")
	Fails(t, panel.Requested[screen.Fail](d).Err, "not kept for later runs: disk full")
}
