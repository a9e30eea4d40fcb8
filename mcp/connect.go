package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/link"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/changes"
)

// connect makes a link, and publishes it with its tools. All of that must fit in the connect timeout.
func (s *supervisor) connect(attempt context.Context) (*link.Link, error) {
	spec := s.grant.Spec()
	timeout := max(s.hub.currentTimeouts().Connect, spec.StartTimeout, spec.Timeout)
	tooSlow := fmt.Errorf(
		"it did not connect within %s. If it is only slow, raise [patchbay] connect_timeout in config.toml", timeout)
	ctx, cancel := context.WithTimeoutCause(attempt, timeout, tooSlow)
	defer cancel()

	if reconsider := s.hub.opts.Reconsider; reconsider != nil && !s.grantIsFresh {
		reconsider(s.name)
	}
	s.grantIsFresh = false
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	launch, err := s.prepareLaunch()
	if err != nil {
		return nil, &link.SetupError{Cause: err}
	}
	l, err := s.open(ctx, launch)
	if err != nil {
		return nil, mentionDir(err, launch)
	}
	return l, nil
}

// open dials and publishes a link, and keeps the note on the server's dialect up to date.
func (s *supervisor) open(ctx context.Context, launch config.Launch) (*link.Link, error) {
	note := s.hub.dialects.recall(launch)
	remembered := note.dialectAt(time.Now())
	s.dialed = s.linkOptions(launch)
	l, dialect, err := link.Dial(ctx, s.dialed, remembered)
	if err != nil {
		if dialect != remembered {
			s.hub.dialects.remember(launch, dialectNote{Dialect: dialect, Learned: time.Now().Unix()})
		}
		return nil, err
	}
	tools, warnings, err := listTools(ctx, l)
	if _, refused := errors.AsType[*link.RPCError](err); refused && remembered != (link.Dialect{}) {
		// An upgraded server may still take the old handshake, and then refuse to work in it.
		s.hub.dialects.remember(launch, dialectNote{})
	}
	if err == nil {
		// By now the server's stderr has had time to arrive.
		s.rememberDialect(launch, note, l, dialect)
		err = s.adopt(ctx, l, tools, warnings)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	s.memory.connected = time.Now()
	s.rememberTools(l, tools)
	return l, nil
}

// expandLaunch expands the definition, and has its secrets masked from now on.
func (s *supervisor) expandLaunch() (config.Launch, error) {
	env := s.hub.opts.Home.ReadEnv()
	if spec := s.grant.Spec(); s.hub.opts.Live && spec.HasInputs() {
		inputs := spec.DigestInputs(env)
		s.update(func(state *State) { state.Inputs = inputs })
	}
	launch, err := s.grant.Launch(env)
	if err != nil {
		return config.Launch{}, err
	}
	for _, secret := range launch.Secrets {
		s.hub.opts.Secrets.Add(secret.Name, secret.Value)
	}
	return launch, nil
}

// prepareLaunch expands the definition, and makes a local server's folder.
func (s *supervisor) prepareLaunch() (config.Launch, error) {
	secrets := s.hub.opts.Secrets
	launch, err := s.expandLaunch()
	s.memory = memory{launch: s.launchToRemember(launch), isCheck: s.isChecking()}
	if err != nil {
		return config.Launch{}, err
	}
	launch.Dir, err = s.makeDir(launch)
	if err != nil {
		return config.Launch{}, err
	}
	if !launch.Remote() {
		s.update(func(state *State) { state.Dir = secrets.String(launch.Dir) })
	}
	return launch, nil
}

// mentionDir adds a local server's working directory to the first line of an error.
func mentionDir(err error, launch config.Launch) error {
	if launch.Remote() {
		return err
	}
	headline, rest, _ := strings.Cut(err.Error(), "\n")
	message := fmt.Sprintf("%s (in %s)\n%s", headline, launch.Dir, rest)
	return &describedError{message: strings.TrimSpace(message), cause: err}
}

// rememberDialect stores how to reach the server next time, if that is news.
func (s *supervisor) rememberDialect(launch config.Launch, old dialectNote, l *link.Link, dialect link.Dialect) {
	if !dialect.SkipProbe && l.ComplainedOfProbe() {
		dialect.SkipProbe = true
		s.journal.Print(journal.Patchbay, "complaints about the version probe are harmless; later starts skip it")
	}
	note := old.after(dialect, l.Info, time.Now())
	if note != old {
		s.hub.dialects.remember(launch, note)
	}
}

func (s *supervisor) linkOptions(launch config.Launch) link.Options {
	opts := s.hub.opts
	return link.Options{
		Launch:    launch,
		Env:       s.environment(launch),
		Confine:   s.hub.ConfinePolicy(launch),
		Watchdog:  opts.Watchdog,
		Journal:   s.journal,
		Version:   opts.Version,
		Live:      opts.Live,
		Authorize: func(next http.RoundTripper) http.RoundTripper { return opts.Authorize(launch, next) },
		HTTP:      s.httpState,
		Shared:    s.sharedOptions(),
		Changed:   s.handleChange,
		Ask:       s.ask,
		Logged:    s.handleLog,
	}
}

func listTools(ctx context.Context, l *link.Link) ([]tool.Definition, []string, error) {
	tools, warnings, err := l.Tools(ctx)
	if isBroken(err) && l.Err() == nil {
		// Only the request broke, and listing is safe to repeat.
		return l.Tools(ctx)
	}
	return tools, warnings, err
}

// adopt makes a new link follow the resources that the last one followed, and publishes it.
func (s *supervisor) adopt(ctx context.Context, l *link.Link, tools []tool.Definition, warnings []string) error {
	s.restoreListeners(ctx, l)
	for uri := range s.state.Load().Followed {
		if err := l.Follow(ctx, uri, true); err != nil {
			s.journal.Print(journal.Patchbay, "cannot follow "+uri+": "+err.Error())
		}
	}
	return s.publishLink(ctx, l, tools, warnings)
}

func (s *supervisor) publishLink(ctx context.Context, l *link.Link, tools []tool.Definition, warnings []string) error {
	s.pinning.Lock()
	defer s.pinning.Unlock()
	var edits []changes.Change
	if ctx.Err() == nil {
		edits = s.loop.Load().connected(tools)
	}
	list := s.compareWithPins(tools, warnings)
	s.journal.Print(journal.Patchbay, fmt.Sprintf("connected over %s, protocol %s", l.Info.Transport, l.Info.Protocol))
	for _, change := range edits {
		s.journal.Print(journal.Patchbay, describeEdit(change))
	}
	var err error
	s.update(func(state *State) {
		// This is checked under the lock, so that a link is never published after a reconnect has dropped it.
		err = context.Cause(ctx)
		if err != nil {
			return
		}
		s.phase = phaseConnected
		s.link = l
		s.wasCalled.Store(false)
		state.Reason = ""
		state.Retrying = false
		state.Earlier = nil
		state.Info = l.Info
		state.Catalog = newCatalog(s.name, list, s.filter)
		s.markConnected(state)
	})
	return err
}
