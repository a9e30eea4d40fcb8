package trust

import (
	"maps"
	"slices"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
)

// Permission is one standing approval or denial. A denial has only a name.
type Permission struct {
	settings.Approval
	Denial bool
	// Once means that the approval ends with this run.
	Once bool
	// Tool means that Name is a tool that the agent may always call.
	Tool bool
	// Confined means that the server runs only under Grants, which is nil otherwise.
	Confined bool
	Grants   *confine.Grants
	Source   Source
}

// Verb describes the permission in a word or two.
func (p Permission) Verb() string {
	switch {
	case p.Denial:
		return "denied"
	case p.Tool:
		return "always runs"
	case p.Confined:
		return "allowed, confined"
	case p.Once:
		return "allowed once"
	default:
		return "allowed"
	}
}

// Definition returns the JSON that an approval is for, or "" if another program saved the approval.
func (p Policy) Definition(permission Permission) string {
	if once := p.Once[permission.Name]; once.Fingerprint == permission.Fingerprint {
		return once.Definition
	}
	for _, c := range p.Confined.all {
		if c.Approval != nil && c.row() == permission.Approval {
			return c.Approval.Definition
		}
	}
	if saved := p.Ledger[ledgerKey(permission.Approval)]; saved.Fingerprint == permission.Fingerprint {
		return saved.Definition
	}
	return ""
}

// Denials lists the denied names, from the weakest source to the strongest.
func (p Policy) Denials() []Permission {
	inVariable := settings.SplitNames(p.Settings.Env.Get(settings.DeniedVariable))
	return slices.Concat(
		denialsBy(ByPerson, p.Settings.User.Denied),
		denialsBy(ByVariable, inVariable),
		denialsBy(ByAdministrator, p.Settings.Managed.Denied),
	)
}

func denialsBy(source Source, names []string) []Permission {
	var denials []Permission
	for _, name := range names {
		denials = append(denials, Permission{Approval: settings.Approval{Name: name}, Denial: true, Source: source})
	}
	return denials
}

// DeniedBy returns the strongest source that denies a name, or "" if none does.
func (p Policy) DeniedBy(name string) Source {
	for _, denial := range slices.Backward(p.Denials()) {
		if denial.Name == name {
			return denial.Source
		}
	}
	return ""
}

// Permissions lists the approvals of every project, and then the denials.
func (p Policy) Permissions() []Permission {
	var all []Permission
	for _, name := range slices.Sorted(maps.Keys(p.Once)) {
		row := settings.Approval{ProjectRoot: p.Project.Root, Name: name, Fingerprint: p.Once[name].Fingerprint}
		all = append(all, Permission{Approval: row, Once: true, Source: ByPerson})
	}
	for _, row := range p.Settings.User.Approvals {
		all = append(all, Permission{Approval: row, Source: ByPerson})
	}
	all = append(all, p.confinedPermissions()...)
	for _, row := range p.Settings.Managed.Approvals {
		all = append(all, Permission{Approval: row, Source: ByAdministrator})
	}
	for _, approval := range p.Tools {
		row := settings.Approval{ProjectRoot: approval.Project, Name: approval.Tool, Fingerprint: approval.Identity}
		all = append(all, Permission{Approval: row, Tool: true, Source: ByPerson})
	}
	return append(all, p.Denials()...)
}

// Deny refuses names in every project.
func Deny(home settings.Home, names []string) error {
	return home.EditSettings(func(editor *settings.Editor) {
		for _, name := range names {
			editor.SetListed(settings.KeyDenied, name, true)
		}
	})
}

// Revoke removes permissions that the person has saved.
func Revoke(home settings.Home, permissions []Permission) error {
	for _, permission := range permissions {
		var err error
		switch {
		case permission.Tool:
			err = revokeTool(home, permission.ProjectRoot, permission.Name)
		case permission.Confined:
			err = revokeConfined(home, permission.Approval)
		}
		if err != nil {
			return err
		}
	}
	return home.EditSettings(func(editor *settings.Editor) {
		for _, permission := range permissions {
			if permission.Denial {
				editor.SetListed(settings.KeyDenied, permission.Name, false)
			} else if !permission.Tool {
				editor.Revoke(func(row settings.Approval) bool { return row == permission.Approval })
			}
		}
	})
}

// Notes says what overrides the saved approvals in this run.
func (p Policy) Notes() []string {
	if err := p.Settings.CheckServers(); err != nil {
		return []string{"No approval counts for now: " + err.Error()}
	}
	switch {
	case p.Settings.Err != nil:
		return []string{"No project server starts: " + p.Settings.Err.Error()}
	case p.Settings.Managed.HasApprovals:
		return []string{"Your administrator's list of approvals replaces your own."}
	case p.TrustAll:
		return []string{"--trust-project-mcp allows every project server that is not denied, for this run."}
	case p.EnabledByVariable() != nil:
		return []string{settings.EnabledVariable + " allows " + p.Settings.Env.Get(settings.EnabledVariable) +
			" whatever the definition. Saved approvals are ignored for this run."}
	default:
		return nil
	}
}
