package workspace

import (
	"context"
	"fmt"
	"slices"

	"patchbay/internal/settings"
	"patchbay/internal/sys/watch"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/mcp/config/plugins"
	"patchbay/trust"
)

// Reload reads the files again. Servers whose definition is the same keep running.
func (w *Workspace) Reload() {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.plans
	w.read()
	w.replan()
	for _, name := range w.tokens.Outdated() {
		w.Hub.Reconnect(name)
	}
	for _, old := range before {
		name := old.entry.Name
		now, found := findPlan(w.plans, name)
		if _, ok := w.runFilters[name]; ok && !now.entry.Filter.Equal(old.entry.Filter) {
			// The file's filter has changed, so it is the later word.
			delete(w.runFilters, name)
			w.updateHub()
		}
		if found && w.needsRestart(old, now) {
			w.Hub.Reconnect(name)
		}
	}
}

// reconsider keeps a server from starting under a grant that another process has withdrawn or changed, or from an entry
// that has been edited or removed. A run that is not live would never hear of that, and a live one only after a delay.
func (w *Workspace) reconsider(name string) {
	// A reload may restart other servers, which come here in turn, so it must follow a real change.
	if w.isOutdated(name) {
		w.Reload()
	}
}

// isOutdated reports whether the files now give a server another grant than they did when they were last read.
func (w *Workspace) isOutdated(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A reload reports the problems.
	files, _ := w.readConfigs()
	policy, _ := readPolicy(w.Home, w.policy)
	return grantIdentity(name, w.withAdHoc(files), policy) != grantIdentity(name, w.withAdHoc(w.files), w.policy)
}

// grantIdentity returns "" if the files and the policy do not let a server run.
func grantIdentity(name string, files []config.File, policy trust.Policy) string {
	var named config.File
	for _, file := range files {
		for _, entry := range file.Entries {
			if entry.Name == name {
				named.Entries = append(named.Entries, entry)
			}
		}
	}
	plan, found := findPlan(planServers([]config.File{named}, policy), name)
	if !found || !plan.runs() {
		return ""
	}
	return plan.verdict.Grant.Identity()
}

// needsRestart finds a server that the Hub has kept, although what its definition refers to has changed.
func (w *Workspace) needsRestart(old, now serverPlan) bool {
	wasKept := old.runs() && now.runs() && old.verdict.Grant.Identity() == now.verdict.Grant.Identity()
	state, err := w.Hub.State(now.entry.Name)
	if !wasKept || err != nil {
		return false
	}
	// A value may have come and gone since the last reload, and the server have started in between.
	readOthers := state.Inputs != "" && state.Inputs != now.inputs
	return old.inputs != now.inputs || readOthers || mayHaveReadHalfASave(now.entry, state)
}

// mayHaveReadHalfASave finds a server that has failed for good, and that may have started while its variables were
// being saved. The digest of its inputs would not show that.
func mayHaveReadHalfASave(entry config.Entry, state *mcp.State) bool {
	retriesForever := !entry.Retry.Off && entry.Retry.MaxAttempts == 0
	return entry.HasInputs() && retriesForever && state.Status == mcp.Failed && !state.Retrying
}

// read replaces what is known of the files. The caller holds the lock.
func (w *Workspace) read() {
	files, fileProblems := w.readConfigs()
	policy, policyProblems := readPolicy(w.Home, w.policy)
	w.files = files
	w.policy = policy
	w.recorder.Switch(policy.Settings.RecordsActivity())
	w.problems = nil
	for _, problem := range slices.Concat(fileProblems, policyProblems) {
		if problem != nil {
			w.problems = append(w.problems, problem.Error())
		}
	}
}

// readPolicy returns a policy with all its stored parts as they are now. Any of the problems may be nil.
func readPolicy(home settings.Home, policy trust.Policy) (trust.Policy, []error) {
	var problems []error
	policy.Settings = home.RereadSettings(policy.Settings)
	if err := policy.Settings.Err; err != nil {
		problems = append(problems, fmt.Errorf("%w. Until then no project server starts", err))
	}
	problems = append(problems, policy.Settings.Stops()...)

	var ledgerErr, toolsErr error
	policy.Ledger, ledgerErr = trust.ReadLedger(home)
	policy.Tools, toolsErr = trust.ReadToolApprovals(home)
	// This is read last, since a server is confined before anything else is changed that lets it start.
	policy.Confined = trust.ReadConfinements(home)
	return policy, append(problems, ledgerErr, toolsErr, policy.Confined.Err)
}

// readConfigs returns the config files as they are now. Any of the problems may be nil. The caller holds the lock.
func (w *Workspace) readConfigs() ([]config.File, []error) {
	files := w.readFiles()
	problems := []error{w.markShared(files)}
	for i, file := range files {
		at := slices.IndexFunc(w.files, func(old config.File) bool { return old.Path == file.Path })
		if at >= 0 {
			files[i] = keepWorking(file, w.files[at])
		}
		problems = append(problems, files[i].Err)
	}
	return files, problems
}

// keepWorking carries the last good entries over a save that is broken or half done.
func keepWorking(file, previous config.File) config.File {
	if file.Blank && len(previous.Entries) > 0 {
		file.Err = fmt.Errorf("%s is empty, so its servers are left as they were; write {} there to remove them",
			file.Path)
	}
	if file.Err != nil {
		file.Entries = previous.Entries
		return file
	}
	for i, entry := range file.Entries {
		// After a fault in a restriction, the last good definition would offer the tools that it means to hide.
		if entry.Err == nil || entry.FaultInRestriction {
			continue
		}
		isLastGood := func(old config.Entry) bool { return old.Name == entry.Name && old.Err == nil }
		if at := slices.IndexFunc(previous.Entries, isLastGood); at >= 0 {
			file.Entries[i] = previous.Entries[at]
			file.Err = fmt.Errorf("%w Its last good definition stays in use", entry.Err)
		}
	}
	return file
}

func (w *Workspace) watch(ctx context.Context) {
	w.watching.Go(func() { w.Home.FollowPolicy(ctx, w.Reload) })
	err := watch.Run(ctx, w.watchedPaths, w.Reload)
	w.mu.Lock()
	w.watchErr = err
	w.mu.Unlock()
	w.Hub.Changed.Fire()
}

func (w *Workspace) watchedPaths() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	paths := []string{w.Home.SettingsFile(), w.Home.EnvFile(), w.Home.ManagedFile, w.Home.StatePath("always.json")}
	paths = append(paths, w.Home.StatePath("shared.json"), trust.ConfinementsFile(w.Home))
	paths = append(paths, w.Home.SecretsFile())
	paths = append(paths, w.tokens.Dirs()...)
	paths = append(paths, plugins.StateFiles(w.Home)...)
	for _, file := range w.files {
		paths = append(paths, file.Path)
	}
	for _, plan := range w.plans {
		if plan.entry.EnvFile == "" || !plan.runs() && !plan.verdict.EnvFileChanged {
			continue
		}
		if path := plan.entry.EnvFilePath(w.policy.Settings.Env); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}
