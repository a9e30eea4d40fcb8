package review_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/model/review"
	"patchbay/model/screen"
	"patchbay/model/widget/confinement"
	"patchbay/trust"
)

// consent records the one choice that a test makes.
type consent struct {
	choice string
}

func (c *consent) record(choice string, entries []config.Entry) error {
	c.choice = choice
	for _, entry := range entries {
		c.choice += " " + entry.Command
	}
	return nil
}

func (c *consent) AllowOnce(entries []config.Entry) error { return c.record("once", entries) }
func (c *consent) Allow(entries []config.Entry) error     { return c.record("project", entries) }
func (c *consent) Deny(names []string) error              { return c.record("deny "+strings.Join(names, " "), nil) }

func waiting(name string) *workspace.Server {
	server := panel.Server(name)
	server.Review = &trust.Review{Entry: server.Entry}
	return server
}

func show(t *testing.T, servers ...*workspace.Server) (*panel.Driver, *consent) {
	var reviews []trust.Review
	for _, server := range servers {
		reviews = append(reviews, *server.Review)
	}
	snapshot := panel.Snapshot(servers...)
	recorded := &consent{}
	prompt := review.New(recorded, confinement.Services{}, snapshot.Sources, reviews)
	return panel.Drive(t, snapshot, prompt, nil), recorded
}

func TestAChoiceAppliesToTheTickedServers(t *testing.T) {
	for keys, want := range map[string]string{
		"o":                    "once run-a run-b",
		"p":                    "project run-a run-b",
		"d":                    "deny a b",
		"left left left enter": "project run-a run-b",
		"space o":              "once run-b",
	} {
		t.Run(keys, func(t *testing.T) {
			d, recorded := show(t, waiting("a"), waiting("b"))
			panel.Requested[screen.Say](d.Press(strings.Fields(keys)...))
			Equal(t, recorded.choice, want)
		})
	}
}

func TestEnterAloneAllowsNothing(t *testing.T) {
	d, recorded := show(t, waiting("a"))
	panel.Requested[screen.Close](d.Press("enter"))
	Equal(t, recorded.choice, "")
}

func TestWhatIsAllowedIsWhatWasShown(t *testing.T) {
	d, recorded := show(t, waiting("a"), waiting("b"))
	changed := waiting("a")
	changed.Review.Entry.Command = "something-else"
	d.Send(screen.Refresh{Snapshot: panel.Snapshot(changed, panel.Server("b"))}).Sees("run-a").Lacks("run-b")
	panel.Requested[screen.Say](d.Press("o"))
	Equal(t, recorded.choice, "once run-a")
}

func TestAnObstacleStopsAnApproval(t *testing.T) {
	blocked := waiting("a")
	blocked.Review.Obstacle = "your administrator decides"
	d, recorded := show(t, blocked)
	Contains(t, panel.Requested[screen.Say](d.Press("o")).Text, "You cannot allow a: your administrator decides")
	Equal(t, recorded.choice, "")
}

func TestOnlyALocalServerIsAllowedConfined(t *testing.T) {
	remote := waiting("far")
	remote.Review.Entry.Spec = config.Spec{Name: "far", Transport: config.HTTP, URL: "https://example.com/mcp"}
	d, recorded := show(t, remote, waiting("near"))
	Equal(t, panel.Requested[screen.Open](d.Press("c")).Dialog.Title(), "Allow near, confined")

	d.Send(confinement.Allowed{Names: []string{"near"}}).Lacks("run-near")
	Contains(t, panel.Requested[screen.Say](d.Press("c")).Text, `"far" is a remote server`)
	Equal(t, recorded.choice, "")
}
