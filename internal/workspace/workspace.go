// Package workspace is one run's view of the person's servers. It reads the files, asks the trust policy, and keeps
// the Hub in step with both. The panel, the commands, the agent and the gateway all start here.
package workspace

import (
	"context"
	"slices"
	"sync"

	"patchbay/auth"
	"patchbay/internal/settings"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/redact"
	"patchbay/mcp"
	"patchbay/mcp/activity"
	"patchbay/mcp/config"
	"patchbay/trust"
)

// Options describes the run.
type Options struct {
	Sources      config.Sources
	Secrets      *redact.Redactor
	Version      string
	TrustProject bool
	// AdHoc, if not nil, is the server of the command line. It takes the place of all that are configured.
	AdHoc *config.Entry
	// Live follows changes to the files, and restarts servers that fail.
	Live bool
	// OnDemand leaves each local server idle until its first request.
	OnDemand bool
	// HasNoClient means that all calls come through ForClient.
	HasNoClient bool
	// Attended means that a person answers the servers' questions.
	Attended bool
	// Logins needs only what differs from the defaults. Its home and its secrets are the run's.
	Logins auth.Options
}

// Workspace is safe for concurrent use. It starts and stops the servers, and each other job has a part of its own.
type Workspace struct {
	// Hub calls the servers that run.
	Hub *mcp.Hub
	// Consent records which servers and tools the person allows.
	Consent *Consent
	// Edits changes the config files.
	Edits *Edits
	// Logins logs in to servers and out of them.
	Logins *Logins
	// Questions holds what servers have asked the person.
	Questions *mcp.Inbox

	Sources  config.Sources
	Home     settings.Home
	Secrets  *redact.Redactor
	Watchdog *proc.Watchdog

	// trunk is nil unless ForClient made this Workspace.
	trunk        *Workspace
	live         bool
	tokens       *auth.Store
	recorder     *activity.Recorder
	stopWatching context.CancelFunc
	watching     sync.WaitGroup

	// mu guards the rest, and is held from reading the files until the Hub has the outcome.
	mu       sync.Mutex
	files    []config.File
	policy   trust.Policy
	plans    []serverPlan
	problems []string
	watchErr error
	// runFilters holds the filters that apply for this run in place of the files', by server.
	runFilters map[string]config.Filter
	started    bool
	// only limits the servers that start. It is empty for all of them.
	only []string
	// adHoc is nil unless the command line gives the server.
	adHoc *adHocRun
	// sharesNothing gives this run a process of its own for each server, whatever the person has chosen.
	sharesNothing bool
}

// Open reads the files. It starts, contacts and expands nothing.
func Open(opts Options) (*Workspace, error) {
	w := newWorkspace(opts)
	w.read()
	for _, file := range w.files {
		if file.Scope != config.Explicit {
			continue
		}
		if file.Err != nil {
			return nil, file.Err
		}
		for _, entry := range file.Entries {
			w.policy.Named[entry.Name] = entry.Fingerprint
		}
	}
	w.replan()
	return w, nil
}

func newWorkspace(opts Options) *Workspace {
	w := &Workspace{
		Sources:      opts.Sources,
		Home:         opts.Sources.Home,
		Secrets:      opts.Secrets,
		Watchdog:     &proc.Watchdog{},
		live:         opts.Live,
		stopWatching: func() {},
		runFilters:   map[string]config.Filter{},
		policy: trust.Policy{
			Project:  trust.NewProject(opts.Sources.Project),
			TrustAll: opts.TrustProject,
			Named:    map[string]string{},
		},
	}
	if opts.AdHoc != nil {
		w.Sources.None = true
		w.adHoc = &adHocRun{unsaved: []config.File{w.Sources.AdHocFile(*opts.AdHoc)}}
	}
	w.Consent = &Consent{w: w}
	w.Edits = &Edits{w: w}
	w.Logins = &Logins{w: w}
	w.Questions = mcp.NewInbox(func() { w.Hub.Changed.Fire() })

	opts.Logins.Home = w.Home
	opts.Logins.Secrets = w.Secrets
	if opts.Logins.Network == nil {
		opts.Logins.Network = w.Home.Transport()
	}
	w.tokens = auth.NewStore(opts.Logins)
	w.recorder = activity.NewRecorder(activity.NewStore(w.Home), w.Sources.Project, w.Secrets)

	hubOptions := mcp.Options{
		Home:        w.Home,
		Secrets:     w.Secrets,
		Watchdog:    w.Watchdog,
		Version:     opts.Version,
		Live:        opts.Live,
		OnDemand:    opts.OnDemand,
		HasNoClient: opts.HasNoClient,
		Reconsider:  w.reconsider,
		Authorize:   w.tokens.Transport,
		Activity:    w.recorder,
	}
	if opts.Attended {
		hubOptions.Ask = w.Questions.Ask
	}
	w.Hub = mcp.NewHub(hubOptions)
	return w
}

// Start starts the servers that are allowed: the named ones, or all if none is named. It does not wait for them.
func (w *Workspace) Start(names ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	isFirst := !w.started
	w.started = true
	w.only = names
	w.updateHub()
	if w.live && isFirst {
		ctx, stop := context.WithCancel(context.Background())
		w.stopWatching = stop
		w.watching.Go(func() { w.watch(ctx) })
	}
}

// Connect starts one server alone, and waits until it works or says why it does not.
func (w *Workspace) Connect(ctx context.Context, name string) (*Server, error) {
	if _, err := w.Snapshot().Find(name); err != nil {
		return nil, err
	}
	w.Start(name)
	if err := w.Hub.Settle(ctx); err != nil {
		return nil, err
	}
	server, err := w.Snapshot().Find(name)
	if err != nil {
		return nil, err
	}
	return server, server.Unavailable()
}

// Close stops every server, and waits until they are gone.
func (w *Workspace) Close() {
	w.stopWatching()
	w.Hub.Close()
	w.watching.Wait()
	w.recorder.Close()
	w.tokens.Close()
	w.Watchdog.Close()
}

// Policy returns the settings and the permissions that are in force now.
func (w *Workspace) Policy() trust.Policy {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.policy
}

// Launch expands the definition of a server that is allowed to start. It starts nothing.
func (w *Workspace) Launch(name string) (config.Launch, error) {
	server, err := w.Snapshot().Find(name)
	if err != nil {
		return config.Launch{}, err
	}
	w.mu.Lock()
	plan, _ := findPlan(w.plans, name)
	w.mu.Unlock()
	if !plan.verdict.Grant.Valid() || plan.entry.Err != nil {
		return config.Launch{}, server.Unavailable()
	}
	launch, err := plan.verdict.Grant.Launch(w.Home.ReadEnv())
	for _, secret := range launch.Secrets {
		w.Secrets.Add(secret.Name, secret.Value)
	}
	return launch, err
}

// replan decides afresh on every server. The caller holds the lock.
func (w *Workspace) replan() {
	for _, password := range w.Home.Network().Passwords() {
		w.Secrets.AddSecret("proxy password", password)
	}
	before := w.plans
	w.plans = planServers(w.withAdHoc(w.files), w.policy)
	for i, plan := range w.plans {
		if w.live && plan.runs() {
			w.plans[i].inputs = plan.entry.DigestInputs(w.policy.Settings.Env)
		}
		// While config.toml cannot be read no project server starts, but a save that is half done must not stop one.
		if plan.review == nil || plan.review.Rule != trust.Unreadable {
			continue
		}
		// The person's own server of the same name needs no such care, and must follow its file.
		earlier, found := findPlan(before, plan.entry.Name)
		isAsConfined := earlier.entry.Confinement.Equal(plan.review.Confinement)
		if found && earlier.runs() && earlier.entry.Scope == plan.review.Entry.Scope && isAsConfined {
			w.plans[i] = earlier
		}
	}
	w.updateHub()
}

// updateHub gives the Hub the servers that should run. The caller holds the lock.
func (w *Workspace) updateHub() {
	if !w.started {
		return
	}
	var grants []trust.Grant
	for _, plan := range w.plans {
		isWanted := len(w.only) == 0 || slices.Contains(w.only, plan.entry.Name)
		if !plan.runs() || !isWanted {
			continue
		}
		grant := plan.verdict.Grant
		if filter, ok := w.runFilters[plan.entry.Name]; ok {
			grant = grant.WithFilter(filter)
		}
		grants = append(grants, grant)
	}
	w.Hub.Apply(grants, mcp.Timeouts{
		Connect:     w.policy.Settings.ConnectTimeout,
		Call:        w.policy.Settings.ToolTimeout,
		CallIsFixed: w.policy.Settings.ToolTimeoutIsManaged,
	})
}
