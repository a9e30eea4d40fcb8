package link

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/mcp/journal"
	"patchbay/mcp/shared"
)

// Shared says how a link reaches a server whose process the holder keeps.
type Shared struct {
	Client shared.Client
	// Restart ends the process first, for all of its callers.
	Restart bool
}

// Notices are sentences for the person about a shared process. Each may be "".
type Notices struct {
	// Afresh says that the process before this one was lost.
	Afresh string
	// Apart says why some clients use another process.
	Apart string
}

// dialShared makes one attempt, since the holder has found the server's dialect already.
func dialShared(ctx context.Context, opts Options) (*Link, error) {
	l := newLink(opts)
	session, err := l.attach(ctx)
	_, isOtherBuild := errors.AsType[*shared.OtherBuildError](err)
	_, cannotStart := errors.AsType[*shared.SetupError](err)
	if isOtherBuild || cannotStart || errors.Is(err, shared.ErrUnsupported) {
		return nil, &SetupError{Cause: err}
	}
	if err != nil {
		return nil, err
	}
	l.useSession(session)
	if err := l.open(ctx, Dialect{SkipProbe: !mcpgo.IsModernProtocol(session.Protocol)}); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Link) attach(ctx context.Context) (*shared.Session, error) {
	// The holder would find the same faults, but could not tell that trying again is of no use.
	if _, err := Command(l.opts.Launch, l.opts.Env); err != nil {
		return nil, &SetupError{Cause: err}
	}
	client := l.opts.Shared.Client
	launch := shared.NewLaunch(l.opts.Launch, l.opts.Env)
	if l.opts.Shared.Restart {
		if err := client.Restart(ctx, launch); err != nil {
			return nil, err
		}
	}
	return client.Attach(ctx, launch, l.logShared)
}

// SharedRuns reports whether the shared process that a link with these options would use is running.
func SharedRuns(ctx context.Context, opts Options) (bool, error) {
	return opts.Shared.Client.Runs(ctx, shared.NewLaunch(opts.Launch, opts.Env))
}

// logShared keeps earlier lines from a short run, which would show them as the outcome of its own call.
func (l *Link) logShared(line shared.LogLine) {
	if l.opts.Live || !line.Past {
		l.opts.Journal.PrintAt(line.Time, line.Source, line.Text)
	}
}

func (l *Link) useSession(session *shared.Session) {
	l.Info.PID = session.PID
	l.Info.Notices = Notices{Afresh: session.Afresh, Apart: session.Apart}
	l.opts.Journal.Print(journal.Patchbay, fmt.Sprintf("using the shared process %d", session.PID))
	for _, notice := range l.Info.Notices.All() {
		l.opts.Journal.Print(journal.Patchbay, notice)
	}
	// The socket is gone whether or not closing it fails.
	l.release = func() { _ = session.Close() }
	l.transport = transport.NewIO(newStdoutReader(l, sessionReader{link: l, session: session}), session, nil)
}

// All lists the notices that there are.
func (n Notices) All() []string {
	var all []string
	for _, notice := range []string{n.Afresh, n.Apart} {
		if notice != "" {
			all = append(all, notice)
		}
	}
	return all
}

// sessionReader ends the link, with the holder's reason, when the session ends.
type sessionReader struct {
	link    *Link
	session io.Reader
}

func (r sessionReader) Read(p []byte) (int, error) {
	count, err := r.session.Read(p)
	if err == nil {
		return count, nil
	}
	if end, ended := errors.AsType[*shared.EndError](err); ended && end.Stopped {
		// Trying again unasked would undo what the person has just done.
		err = &SetupError{Cause: err}
	}
	r.link.life.abort(err)
	return count, io.EOF
}
