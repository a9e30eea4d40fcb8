package login_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"patchbay/auth"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/panel"
	"patchbay/internal/workspace"
	"patchbay/model/login"
	"patchbay/model/screen"
)

// script is the other side of a login.
type script func(ctx context.Context, conversation auth.Conversation) error

func (s script) LogIn(ctx context.Context, _ string, conversation auth.Conversation) error {
	return s(ctx, conversation)
}

func (script) Logout(context.Context, string) (string, error) { return "Logged out.", nil }

func (script) Vouching(_ string, vouch *auth.VouchError) (workspace.Edit, error) {
	return workspace.Edit{Label: vouch.Setting()}, nil
}

func show(t *testing.T, server *workspace.Server, steps script) *panel.Driver {
	dialog, effects := login.New(t.Context(), steps, server)
	return panel.Drive(t, panel.Snapshot(server), dialog, effects)
}

func TestEachStepIsShownAndAnswered(t *testing.T) {
	d := show(t, panel.Server("s"), func(_ context.Context, c auth.Conversation) error {
		c.Events <- auth.Event{Needs: &auth.Needs{ClientAdvice: "Register an app."}}
		Equal(t, <-c.Replies, auth.Reply{ClientID: "my-id"})
		c.Events <- auth.Event{Visit: &auth.Visit{Issuer: "example.com", Link: "https://example.com/authorize"}}
		Equal(t, <-c.Replies, auth.Reply{Address: "wrong"})
		c.Events <- auth.Event{Refusal: errors.New("That was not taken")}
		Equal(t, <-c.Replies, auth.Reply{Address: "right"})
		return nil
	})
	d.Sees("Register an app.").Press("enter").Sees("Type or paste the client id").Type(" my-id").Press("enter")
	d.Sees("log in with example.com", "https://example.com/authorize")
	Equal(t, panel.Requested[screen.OpenLink](d).Link, "https://example.com/authorize")
	d.Paste("wrong").Sees("That was not taken.").Paste("right")
	Equal(t, panel.Requested[screen.Say](d).Text, "Logged in to s.")
}

func TestADeviceCodeShowsHowLongItLasts(t *testing.T) {
	d := show(t, panel.Server("s"), func(ctx context.Context, c auth.Conversation) error {
		c.Events <- auth.Event{Visit: &auth.Visit{UserCode: "ABCD", Expires: time.Now().Add(10 * time.Minute)}}
		<-ctx.Done()
		return ctx.Err()
	})
	d.Sees("Enter this code there: ABCD", "expires in 9:5").Press("c", "tab")
	Equal(t, panel.Requested[screen.Copy](d).Text, "ABCD")
	Contains(t, panel.Requested[screen.Say](d).Text, "only the device code")
}

func TestAFailedLoginCanBeTriedAgain(t *testing.T) {
	outcomes := make(chan error, 2)
	outcomes <- errors.New("the issuer is down")
	outcomes <- nil
	d := show(t, panel.Server("s"), func(context.Context, auth.Conversation) error { return <-outcomes })
	d.Sees("did not succeed", "the issuer is down").Press("enter")
	panel.Requested[screen.Close](d)
}

func TestAKeyThatVouchesIsOfferedAndTheLoginThenGoesOn(t *testing.T) {
	outcomes := make(chan error, 2)
	outcomes <- &auth.VouchError{
		Cause:   errors.New("it was refused"),
		Key:     "resource",
		Value:   "false",
		Caution: "Take care.",
	}
	outcomes <- nil
	d := show(t, panel.Server("s"), func(context.Context, auth.Conversation) error { return <-outcomes })
	d.Sees("oauth.resource", "! Take care.", "because it was refused").Lacks("dcode").Press("s")
	Equal(t, panel.Requested[screen.ConfirmEdit](d).Edit.Label, `"resource": false`)
	d.Send(screen.EditSaved{})
	Equal(t, panel.Requested[screen.Say](d).Text, "Logged in to s.")
}

func TestTheLoginEndsWhenItsServerMayNoLongerBeContacted(t *testing.T) {
	abandoned := make(chan struct{})
	d := show(t, panel.Server("s"), func(ctx context.Context, _ auth.Conversation) error {
		<-ctx.Done()
		close(abandoned)
		return ctx.Err()
	})
	revoked := panel.Server("s")
	revoked.Allowed = false
	d.Send(screen.Refresh{Snapshot: panel.Snapshot(revoked)})
	Fails(t, panel.Requested[screen.Fail](d).Err, "abandoned")
	<-abandoned
}

func TestAWorkingLoginIsLeftAloneUntilAKey(t *testing.T) {
	server := panel.Server("s")
	server.Login = "sealed"
	d := show(t, server, nil).Sees("You are logged in to s", "sealed").Press("x")
	Equal(t, panel.Requested[screen.Say](d).Text, "Logged out.")
}
