package shared

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"patchbay/internal/settings"
)

const (
	readBufferBytes = 64 << 10
	// maxAttempts bounds how often a caller may meet a holder that is just ending.
	maxAttempts = 4
)

// ErrUnsupported is the error on a system on which the user at the other end of a socket cannot be checked.
var ErrUnsupported = errors.New("servers can be shared only on Linux and macOS; " +
	"turn it off with `patchbay mcp share --off NAME`")

var (
	errNoHolder = errors.New("the background process is not running")
	errLeaving  = errors.New("the background process ended before it answered")
)

// OtherBuildError means that the holder is another build of patchbay. It is left alone, since its servers have state.
type OtherBuildError struct {
	Servers []Server
}

func (e *OtherBuildError) Error() string {
	var names []string
	for _, server := range e.Servers {
		names = append(names, server.Name)
	}
	return fmt.Sprintf("another build of patchbay holds the shared servers (%s). Run `patchbay mcp stop`, which "+
		"ends them and what they hold, and restart any client that still runs the old build", strings.Join(names, ", "))
}

// SetupError means that the holder cannot start a server's process, and would fail again in the same way.
type SetupError struct {
	Reason string
}

func (e *SetupError) Error() string { return e.Reason }

// Client reaches the holder of one home.
type Client struct {
	Home settings.Home
	// OnlyLists means that the caller attaches only to take the lists. A process that has had no other kind of caller,
	// and no call, ends when the last of them leaves.
	OnlyLists bool
	// Edition is that of the server which the caller attaches to. Its processes of other editions end once unused.
	Edition Edition
}

// Socket returns the path at which the holder listens.
func (c Client) Socket() string { return placeOf(c.Home).socket }

// Attach connects to the process of a launch, and first starts the holder and the server if need be. It returns once
// the server works. The context bounds only that. Session.Read calls log for each line of the server's log.
func (c Client) Attach(ctx context.Context, launch Launch, log func(LogLine)) (*Session, error) {
	request, err := newRequest(ActionAttach, launch)
	if err != nil {
		return nil, err
	}
	request.OnlyLists = c.OnlyLists
	request.Edition = c.Edition
	for attempt := 1; ; attempt++ {
		session, err := c.attachOnce(ctx, request)
		if err == nil {
			session.log = log
			return session, nil
		}
		if !errors.Is(err, errLeaving) || attempt == maxAttempts {
			return nil, err
		}
	}
}

func (c Client) attachOnce(ctx context.Context, request Request) (*Session, error) {
	conn, err := dialOrStart(ctx, c.Home)
	if err != nil {
		return nil, err
	}
	if deadline, limited := ctx.Deadline(); limited {
		request.StartTimeout = time.Until(deadline)
	}
	reader := bufio.NewReaderSize(conn, readBufferBytes)
	reply, err := exchange(ctx, conn, reader, request)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &Session{Welcome: reply.Welcome, conn: conn, reader: reader}, nil
}

// Restart ends the process of a launch, if it has one, and waits until it is gone. The next Attach starts another.
func (c Client) Restart(ctx context.Context, launch Launch) error {
	request, err := newRequest(ActionRestart, launch)
	if err != nil {
		return err
	}
	_, err = c.ask(ctx, request)
	return err
}

// Runs reports whether a launch has a process that works, and was not started only to be listed. It starts nothing.
func (c Client) Runs(ctx context.Context, launch Launch) (bool, error) {
	request, err := newRequest(ActionFind, launch)
	if err != nil {
		return false, err
	}
	reply, err := c.ask(ctx, request)
	return len(reply.Servers) > 0, err
}

// Stop ends the servers of a name, or with "" all of them and the holder. It returns those that it ended, once they
// are gone. It works on a holder of any build.
func (c Client) Stop(ctx context.Context, name string) ([]Server, error) {
	reply, err := c.ask(ctx, Request{Action: ActionStop, Name: name})
	return reply.Servers, err
}

// Withdraw is Stop for the processes of one server, whichever launch each has. Its file is that of config.Sharing.
func (c Client) Withdraw(ctx context.Context, name, file string) error {
	_, err := c.ask(ctx, Request{Action: ActionStop, Name: name, File: file})
	return err
}

// List returns the servers that run. It starts nothing, and works on a holder of any build.
func (c Client) List(ctx context.Context) ([]Server, error) {
	reply, err := c.ask(ctx, Request{Action: ActionList})
	return reply.Servers, err
}

// ask returns an empty reply if there is no holder.
func (c Client) ask(ctx context.Context, request Request) (Reply, error) {
	conn, err := dial(ctx, placeOf(c.Home))
	if errors.Is(err, errNoHolder) {
		return Reply{}, nil
	}
	if err != nil {
		return Reply{}, err
	}
	defer conn.Close()
	reply, err := exchange(ctx, conn, bufio.NewReader(conn), request)
	if errors.Is(err, errLeaving) {
		return Reply{}, nil
	}
	return reply, err
}

func newRequest(action Action, launch Launch) (Request, error) {
	encoded, err := launch.encode()
	if err != nil {
		return Request{}, err
	}
	build, err := thisBuild()
	return Request{Action: action, Build: build, Launch: encoded}, err
}

// exchange sends the first line and reads the answer to it.
func exchange(ctx context.Context, conn net.Conn, reader *bufio.Reader, request Request) (Reply, error) {
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	var reply Reply
	err := json.NewEncoder(conn).Encode(request)
	if err == nil {
		reply, err = readLine[Reply](reader)
	}
	inTime := stopWatching()
	otherBuild := request.Build != "" && reply.Build != request.Build
	switch {
	case !inTime:
		return Reply{}, context.Cause(ctx)
	case err != nil:
		return Reply{}, errLeaving
	case reply.Leaving && otherBuild:
		return Reply{}, fmt.Errorf("%w: it is another build. If patchbay was upgraded, restart this client", errLeaving)
	case reply.Leaving:
		return Reply{}, errLeaving
	case otherBuild:
		return Reply{}, &OtherBuildError{Servers: reply.Servers}
	case reply.SetupFault:
		return Reply{}, &SetupError{Reason: reply.Error}
	case reply.Error != "":
		return Reply{}, errors.New(reply.Error)
	}
	return reply, nil
}
