package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/egress"
	"patchbay/internal/text/textfile"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/trust"
)

// AllowConfined approves a project's entry, as the person was shown it, under grants. They replace any that it had.
func (c *Consent) AllowConfined(entry config.Entry, grants confine.Grants) error {
	grants, err := c.PrepareGrants(entry, grants)
	if err != nil {
		return err
	}
	return c.approveUnder(entry, grants)
}

// AllowUnderItsGrants is AllowConfined with the grants that the entry has, if any. They are not resolved again, since
// a link that has been put in a grant's place would then move it.
func (c *Consent) AllowUnderItsGrants(entry config.Entry) error {
	if err := confine.Check(); err != nil {
		return err
	}
	return c.approveUnder(entry, entry.Confinement.Grants)
}

func (c *Consent) approveUnder(entry config.Entry, grants confine.Grants) error {
	err := c.changeConfinement(entry, func(policy trust.Policy) error {
		return policy.AllowConfined(c.w.Home, entry, grants)
	})
	if err != nil || c.w.Policy().EnabledByVariable() == nil {
		return err
	}
	// While that variable is set, saved approvals are ignored. But the person has just asked for this to run.
	return c.AllowOnce([]config.Entry{entry})
}

// Confine confines a local server under grants, which replace any that it had. It approves nothing new.
func (c *Consent) Confine(name string, grants confine.Grants) error {
	server, err := c.w.Snapshot().Find(name)
	if err != nil {
		return err
	}
	grants, err = c.PrepareGrants(server.Entry, grants)
	if err != nil {
		return err
	}
	return c.changeConfinement(server.Entry, func(policy trust.Policy) error {
		return policy.Confine(c.w.Home, server.Entry, grants)
	})
}

// Widen adds to the grants of a confined server.
func (c *Consent) Widen(name string, more confine.Grants) error {
	server, err := c.w.Snapshot().Find(name)
	if err != nil {
		return err
	}
	if err := server.Entry.CheckConfinable(); err != nil {
		return err
	}
	more, err = c.Resolve(more)
	if err != nil {
		return err
	}
	if err := confine.Check(); err != nil {
		return err
	}
	return c.changeConfinement(server.Entry, func(policy trust.Policy) error {
		return policy.Widen(c.w.Home, server.Entry, more)
	})
}

// Unconfine gives a server all the person's access again. A confined approval becomes a plain one.
func (c *Consent) Unconfine(name string) error {
	server, err := c.w.Snapshot().Find(name)
	if err != nil {
		return err
	}
	return c.changeConfinement(server.Entry, func(policy trust.Policy) error {
		return policy.Unconfine(c.w.Home, server.Entry)
	})
}

// PrepareGrants returns the grants as they are stored, or says why the server cannot be confined under them.
func (c *Consent) PrepareGrants(entry config.Entry, grants confine.Grants) (confine.Grants, error) {
	if err := entry.CheckConfinable(); err != nil {
		return confine.Grants{}, err
	}
	grants, err := c.Resolve(grants)
	if err != nil {
		return confine.Grants{}, err
	}
	return grants, confine.Check()
}

// changeConfinement saves a change, and ends a shared process that reaches what the server no longer should.
func (c *Consent) changeConfinement(entry config.Entry, change func(trust.Policy) error) error {
	w := c.w
	before := w.confinementOf(entry)
	// While the lock is held, no reload sees a change that is half made.
	w.mu.Lock()
	w.read()
	err := change(w.policy)
	w.mu.Unlock()
	if err == nil && !before.Equal(w.storedConfinementOf(entry)) {
		// This comes before the reload, which may start the new process.
		err = w.stopShared(entry)
	}
	w.Reload()
	return err
}

// confinementOf returns the confinement that the policy in force gives an entry.
func (w *Workspace) confinementOf(entry config.Entry) config.Confinement {
	return w.Policy().Decide(entry).Confinement
}

// storedConfinementOf is confinementOf by the record as it is on disk.
func (w *Workspace) storedConfinementOf(entry config.Entry) config.Confinement {
	policy := w.Policy()
	policy.Confined = trust.ReadConfinements(w.Home)
	return policy.Decide(entry).Confinement
}

// Resolve returns grants as they are stored: each path absolute and free of links, and each host in its one spelling.
func (c *Consent) Resolve(grants confine.Grants) (confine.Grants, error) {
	read, err := c.resolvePaths(grants.Read)
	if err != nil {
		return confine.Grants{}, err
	}
	write, err := c.resolvePaths(grants.Write)
	if err != nil {
		return confine.Grants{}, err
	}
	hosts, err := egress.Canonical(grants.Hosts)
	if err != nil {
		return confine.Grants{}, err
	}
	return confine.Grants{Read: read, Write: write, Hosts: hosts, Network: grants.Network}.Normalized(), nil
}

func (c *Consent) resolvePaths(paths []string) ([]string, error) {
	var resolved []string
	for _, path := range paths {
		target, err := c.resolvePath(path)
		if err != nil {
			return nil, fmt.Errorf("cannot grant %q: %w", path, err)
		}
		resolved = append(resolved, target)
	}
	return resolved, nil
}

// resolvePath follows links now, so that one which is changed later does not move the grant.
func (c *Consent) resolvePath(path string) (string, error) {
	home := c.w.Home
	// An empty path, as from a shell variable that is not set, must not stand for the working directory.
	if path == "" {
		return "", errors.New("give the path of a file or a folder")
	}
	path = settings.ExpandTilde(path, home.UserDir)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.w.Sources.WorkDir, path)
	}
	path = textfile.Resolve(path)
	if !utf8.ValidString(path) {
		return "", errors.New("its name is not valid UTF-8; grant a folder above it")
	}
	for _, hidden := range mcp.HiddenFromConfined(home) {
		if textfile.Within(hidden, path) {
			return "", fmt.Errorf("no confined server may reach %s; move the files elsewhere", home.Abbreviate(hidden))
		}
	}
	_, err := os.Stat(path)
	if textfile.Missing(err) {
		return "", fmt.Errorf("%s does not exist; create it, or grant its folder", home.Abbreviate(path))
	}
	return path, err
}
