package call_test

import (
	"errors"
	"strings"
	"testing"
	"time"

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
	f := newFixture(t)
	d := f.openTool(t).Type("hi")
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
	f.hub.journal.Print(journal.Stderr, strings.Repeat("long ", 100))
	d.Send(f.refresh())
	for range 3 {
		check()
		d.Press("tab")
	}
}

func TestTheResultStaysBesideTheFormWhileThatIsEdited(t *testing.T) {
	d := showTool(t).Send(wide()).Type("one").Press("enter").Sees("● done")
	d.Lacks("› text")
	d.Press("e").Sees("› text").Type(" more").Sees("one more", `got {"text":"one"}`)
	d.Send(narrow()).Sees("one more", "● done").Lacks("got")
	d.Press("ctrl+o").Sees(`got {"text":"one"}`)
}

func TestASecretLeavesTheFormBesideTheResult(t *testing.T) {
	showTool(t).Send(wide()).Type("very-secret-token").Press("enter").Sees("● done").Lacks("very-secret")
	prompt := tool.Listing{URI: "a://{b}", Template: true, Params: []tool.Param{{Name: "b"}}}
	showListing(t, prompt).Send(wide()).Type("very-secret-token").Press("enter").Sees("● done").Lacks("very-secret")
}

func TestOnlyTheLogOfTheLastCallShows(t *testing.T) {
	f := newFixture(t)
	f.hub.journal.Print(journal.Stderr, "before")
	written := time.Now()
	d := f.openTool(t).Type("hi").Press("enter")
	f.hub.journal.PrintAt(written, journal.Stderr, "during very-secret-token")
	d.Sees("● done", "during [masked TOKEN]").Lacks("before")
	Equal(t, panel.Requested[screen.Copy](d.Press("tab", "y")).Text, "during [masked TOKEN]\n")
	d.Press("r").Sees("● done").Lacks("during")
}

func TestALineThatIsReadAfterTheReplyJoinsTheLog(t *testing.T) {
	f := newFixture(t)
	written := time.Now()
	d := f.openTool(t).Type("hi").Press("enter").Sees("● done")
	f.hub.journal.PrintAt(written, journal.Stderr, "at last")
	d.Send(f.refresh()).Sees("at last")
}

func TestARestartSendsTheCallAgainOrSaysWhyNot(t *testing.T) {
	f := newFixture(t)
	d := f.openTool(t).Type("hi").Press("enter").Sees("● done")

	f.hub.restart = func() error {
		f.hub.journal.Print(journal.Stderr, "SyntaxError")
		return &mcp.UnavailableError{Server: "s", Status: mcp.Failed, Reason: "it exited"}
	}
	d.Press("R").Sees("the server did not start", "it exited", "SyntaxError")

	f.hub.restart = func() error { return nil }
	d.Press("R").Sees("● done · restarted", `got {"text":"hi"}`).Lacks("SyntaxError")

	f.hub.definition = stricterTool
	d.Send(wide()).Press("R").Sees("The call was not sent", "mode is required", "definition has changed")
	Equal(t, d.Screen.Typing(), true)
}

func TestACallIsNotRepeatedWithAParameterThatIsGone(t *testing.T) {
	for _, key := range []string{"r", "R"} {
		f := newFixture(t)
		f.hub.restart = func() error { return nil }
		d := f.openTool(t).Send(narrow()).Type("hi").Press("enter").Sees("● done")
		f.hub.definition = `{"name": "echo", "inputSchema": {"properties": {"message": {"type": "string"}}}}`
		d.Press(key).Sees("the schema has no text").Lacks("● done")
		// Many servers take more than their schema says, so the person may insist.
		d.Press("enter").Sees(`got {"text":"hi"}`).Press(key).Sees("● done")
	}
}

func TestAFormSaysWhichValueKeepsItInJSON(t *testing.T) {
	f := newFixture(t)
	d := f.openTool(t).Type("hi")
	for _, name := range []string{"message", "words"} {
		f.hub.definition = `{"name": "echo", "inputSchema": {"properties": {"` + name + `": {"type": "string"}}}}`
		d.Send(f.refresh()).Sees(`"text": "hi"`, "the schema has no text")
	}
	d.Press("ctrl+r").Sees("the schema has no text")
}

func TestABreachOfTheOutputSchemaIsShown(t *testing.T) {
	f := newFixture(t)
	f.hub.definition = `{"name": "echo", "outputSchema": {"type": "object"}}`
	f.openTool(t).Press("enter").Sees("invalid result", "! ", "structuredContent", "got {}")
}

func TestTheFormFollowsTheDefinitionAndKeepsTheDraft(t *testing.T) {
	f := newFixture(t)
	d := f.openTool(t).Type("half a thought")
	f.hub.definition = stricterTool
	d.Send(f.refresh()).Sees("half a thought", "mode", "definition has changed").Lacks("count")
	f.hub.definition = `{"name": "other"}`
	d.Send(f.refresh()).Sees("half a thought", "no longer has this tool")
}

func TestAPromptsFormFollowsItsDefinitionAndKeepsTheDraft(t *testing.T) {
	f := newFixture(t)
	atVersion := func(version int) screen.Refresh {
		server := panel.Server("s")
		server.ListingsVersion = version
		return screen.Refresh{Snapshot: panel.Snapshot(server)}
	}
	d := f.openListing(t, tool.Listing{Name: "plan", Raw: "1", Params: []tool.Param{{Name: "city"}}})
	d.Send(atVersion(1)).Type("Qui")
	f.hub.prompts = []tool.Listing{{Name: "plan", Raw: "2", Params: []tool.Param{{Name: "season"}, {Name: "city"}}}}
	d.Send(atVersion(2)).Sees("season").Type("to").Sees("Quito")
}

func TestAServerThatTakesOverANameGetsNoDraft(t *testing.T) {
	f := newFixture(t)
	template := tool.Listing{URI: "city://{name}", Template: true, Params: []tool.Param{{Name: "name"}}}
	f.leave(f.openTool(t).Type("draft"))
	f.leave(f.openListing(t, template).Type("draft"))
	other := panel.Server("s")
	other.Entry.Path = "/project/.mcp.json"
	toolDialog, effects := f.history.OpenTool(f.services, other.Entry, panel.Tool(echoTool))
	panel.Drive(t, panel.Snapshot(other), toolDialog, effects).Lacks("draft")
	fetchDialog, effects := f.history.OpenFetch(f.services, other.Entry, template)
	panel.Drive(t, panel.Snapshot(other), fetchDialog, effects).Lacks("draft")
}

func TestLeavingAFormKeepsWhatWasTyped(t *testing.T) {
	f := newFixture(t)
	f.leave(f.openTool(t).Type("draft").Press("tab").Type("not a number"))
	f.openTool(t).Sees("draft", "not a number")

	template := tool.Listing{URI: "city://{name}", Template: true, Params: []tool.Param{{Name: "name"}}}
	f.leave(f.openListing(t, template).Type("Quito"))
	f.openListing(t, template).Press("enter").Sees("read 1 of city://Quito")
}

func TestARecalledCallNamesWhatItLacksAndTheDraftComesBack(t *testing.T) {
	f := newFixture(t)
	f.store.earlier = []recall.Call{{Arguments: `{"count":7}`, Omitted: []string{"text"}}}
	d := f.openTool(t).Send(wide()).Sees("Earlier calls").Type("draft")
	d.Press("pgup").Sees("Left out as secret: text", "earlier call 1 of 1").Lacks("draft")
	d.Press("enter").Sees("text is required")
	d.Press("pgdown").Sees("draft").Lacks("Left out")
}

func TestAStoreThatFailsStopsNoCall(t *testing.T) {
	f := newFixture(t)
	f.store.err = errors.New("disk full")
	d := f.openTool(t).Type("hi").Press("enter").Sees("● done")
	Fails(t, panel.Requested[screen.Fail](d).Err, "not kept for later runs: disk full")
}
