package trust

import (
	"fmt"
	"path/filepath"
	"slices"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/mcp/config"
)

// AllowConfined approves a project's entry under grants, in place of its old approval and of the person's denial.
func (p Policy) AllowConfined(home settings.Home, entry config.Entry, grants confine.Grants) error {
	if err := p.saveConfinement(home, entry, grants, new(p.consentTo(entry))); err != nil {
		return err
	}
	// This comes last, since --trust-project-mcp starts whatever is not denied.
	return home.EditSettings(func(editor *settings.Editor) { editor.SetListed(settings.KeyDenied, entry.Name, false) })
}

// Confine confines a server under grants, in place of any that it had. A saved approval of it becomes a confined one,
// and nothing else is approved.
func (p Policy) Confine(home settings.Home, entry config.Entry, grants confine.Grants) error {
	consent, approved := p.savedConsent(entry)
	if !approved {
		// An approval of an earlier definition stays, for the review to compare with.
		consent, approved = p.confinedApproval(entry)
	}
	if !approved {
		return p.saveConfinement(home, entry, grants, nil)
	}
	return p.saveConfinement(home, entry, grants, &consent)
}

func (p Policy) saveConfinement(home settings.Home, entry config.Entry, grants confine.Grants, consent *Consent) error {
	if err := entry.CheckConfinable(); err != nil {
		return err
	}
	if p.Confined.Err != nil {
		return p.Confined.Err
	}
	saved := confinement{
		Name:        entry.Name,
		File:        p.definingFile(entry),
		Fingerprint: entry.Fingerprint,
		Grants:      grants.Normalized(),
		Approval:    consent,
	}
	if earlier, _ := p.confinementOf(entry); p.Governs(entry) || p.isInProjectsFile(entry) || earlier.Project != "" {
		saved.Project = p.Project.Root
		// This comes first. If the rest fails the server asks again, and dcode never runs one that shows as confined.
		if err := p.withdrawPlainApproval(home, entry); err != nil {
			return err
		}
	}
	return updateConfinements(home, func(all []confinement) ([]confinement, error) {
		return append(slices.DeleteFunc(all, p.isFor(entry)), saved), nil
	})
}

// isInProjectsFile is true of a project's entry even when --mcp-config names its file.
func (p Policy) isInProjectsFile(entry config.Entry) bool {
	return entry.Scope == config.Explicit && config.IsProjectFile(p.Project.Root, entry.Path)
}

func (p Policy) withdrawPlainApproval(home settings.Home, entry config.Entry) error {
	if p.Settings.Err != nil {
		return p.Settings.Err
	}
	return home.EditSettings(func(editor *settings.Editor) { p.revokeApprovals(editor, entry) })
}

// Widen adds to the grants of a confined server.
func (p Policy) Widen(home settings.Home, entry config.Entry, more confine.Grants) error {
	if err := p.checkNotCopy(entry); err != nil {
		return err
	}
	return p.changeConfinement(home, entry, func(c *confinement) { c.Grants = c.Grants.With(more) })
}

// changeConfinement works on the record as it is now, so that it undoes no change of another process.
func (p Policy) changeConfinement(home settings.Home, entry config.Entry, change func(*confinement)) error {
	return updateConfinements(home, func(all []confinement) ([]confinement, error) {
		at := slices.IndexFunc(all, p.isFor(entry))
		if at < 0 {
			return nil, fmt.Errorf("%q is not confined; `patchbay mcp confine %s` confines it", entry.Name, entry.Name)
		}
		change(&all[at])
		return all, nil
	})
}

// checkNotCopy refuses to change a confinement through an entry that it was not made for.
func (p Policy) checkNotCopy(entry config.Entry) error {
	_, hasOwn := p.confinementOf(entry)
	original, isCopy := p.originalOf(entry)
	if hasOwn || !isCopy {
		return nil
	}
	place := original.File
	if !filepath.IsAbs(place) {
		place = "your own files"
	}
	return fmt.Errorf("%q is confined because it is the same as %q in %s. Change that server, "+
		"or give this one grants of its own with `patchbay mcp confine`", entry.Name, original.Name, place)
}

// Unconfine lifts a server's confinement. A confined approval of this very definition becomes a plain one.
func (p Policy) Unconfine(home settings.Home, entry config.Entry) error {
	if err := p.checkNotCopy(entry); err != nil {
		return err
	}
	if consent, _ := p.confinedApproval(entry); p.covers(consent, entry) {
		if err := p.approvePlainly(home, []config.Entry{entry}); err != nil {
			return err
		}
	}
	return updateConfinements(home, func(all []confinement) ([]confinement, error) {
		return slices.DeleteFunc(all, p.isFor(entry)), nil
	})
}

// approveConfined renews the approval of a server that is confined already. It keeps the grants.
func (p Policy) approveConfined(home settings.Home, entry config.Entry) error {
	if err := p.withdrawPlainApproval(home, entry); err != nil {
		return err
	}
	return p.changeConfinement(home, entry, func(c *confinement) {
		c.Project = p.Project.Root
		c.Fingerprint = entry.Fingerprint
		c.Approval = new(p.consentTo(entry))
	})
}

// followEdit keeps a server confined when patchbay has edited its entry, even if it was confined only as a copy.
func (p Policy) followEdit(home settings.Home, before, after config.Entry) error {
	if _, hasOwn := p.confinementOf(after); hasOwn {
		return p.changeConfinement(home, after, func(c *confinement) { c.Fingerprint = after.Fingerprint })
	}
	if original, isCopy := p.originalOf(before); isCopy && !after.Remote() {
		return p.saveConfinement(home, after, original.Grants, nil)
	}
	return nil
}

// forgetRevoked drops what is left of the revoked confinements of entries, which the person has approved afresh.
func (p Policy) forgetRevoked(home settings.Home, entries []config.Entry) error {
	for _, entry := range entries {
		if c, _ := p.confinementOf(entry); !c.Revoked {
			continue
		}
		isLeftOver := func(c confinement) bool { return c.Revoked && p.isFor(entry)(c) }
		err := updateConfinements(home, func(all []confinement) ([]confinement, error) {
			return slices.DeleteFunc(all, isLeftOver), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func revokeConfined(home settings.Home, approval settings.Approval) error {
	return updateConfinements(home, func(all []confinement) ([]confinement, error) {
		for i, c := range all {
			if c.Approval != nil && c.row() == approval {
				all[i].Approval = nil
				all[i].Grants = confine.Grants{}
				all[i].Revoked = true
			}
		}
		return all, nil
	})
}

// confinedPermissions lists the confined approvals of every project.
func (p Policy) confinedPermissions() []Permission {
	var all []Permission
	for i, c := range p.Confined.all {
		if c.Approval != nil {
			grants := &p.Confined.all[i].Grants
			all = append(all, Permission{Approval: c.row(), Confined: true, Grants: grants, Source: ByPerson})
		}
	}
	return all
}

// RunsUnconfinedInDcode reports whether config.toml holds a plain approval of a server that is confined here.
func (p Policy) RunsUnconfinedInDcode(entry config.Entry) bool {
	return entry.Scope == config.Project && p.staysConfined(entry) && p.approves(p.Settings.User.Approvals, entry)
}
