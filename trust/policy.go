// Package trust decides which servers may start, and remembers what the person agreed to.
//
// A Policy gives a Verdict on each config entry. A verdict that allows one holds a Grant, without which no server can
// be launched. For any other, a Review tells the person what agreeing would mean. Approvals are saved in config.toml,
// which dcode shares, and their details in the Ledger. Confinements, and the approvals of confined servers, have a
// record of their own. Pins notice when a running server changes its tools.
package trust

import (
	"fmt"
	"slices"

	"patchbay/internal/settings"
	"patchbay/mcp/config"
)

// Rule is the part of the policy that decided on a server.
type Rule string

// The rules, in the order in which they are tried.
const (
	// Stopped refuses every server, since a restriction that cannot be enforced may cover any of them.
	Stopped Rule = "stopped"
	// Own allows what is in the person's own file, in their --mcp-config file, or on their command line.
	Own    Rule = "own"
	Denied Rule = "denied"
	// Unreadable refuses a project's and a plugin's servers, since the settings that cannot be read may hold a denial.
	Unreadable Rule = "unreadable"
	// Plugin allows the servers of a plugin, since the person has agreed to them by enabling it in dcode.
	Plugin     Rule = "plugin"
	Managed    Rule = "administrator"
	Flag       Rule = "--trust-project-mcp"
	Once       Rule = "once"
	Variable   Rule = "variable"
	Saved      Rule = "saved"
	Unapproved Rule = "unapproved"
)

// Verdict is the decision on one server. It may start if Grant is valid.
type Verdict struct {
	Rule  Rule
	Grant Grant
	// Confinement is what the server has if it runs.
	Confinement config.Confinement
	// Reason says why the server may not start.
	Reason string
	// EnvFileChanged means that the definition is approved, and the content of its envFile is not.
	EnvFileChanged bool
}

// Policy holds everything that decides whether a server may start.
type Policy struct {
	Settings settings.Settings
	Project  Project
	Ledger   Ledger
	Tools    []ToolApproval
	Confined Confinements
	// TrustAll is set by --trust-project-mcp.
	TrustAll bool
	// Once holds what the person allowed for this run, by the server's name.
	Once map[string]Consent
	// Named holds the fingerprints that the --mcp-config file had when the person named it.
	Named map[string]string
}

// Decide applies the first rule that fits. It starts, contacts and expands nothing
// for a definition that the person has not agreed to.
//
// A confined server is confined whichever rule allows it.
func (p Policy) Decide(entry config.Entry) Verdict {
	verdict := p.applyRules(entry)
	verdict.Confinement = p.confinementUnder(verdict.Rule, entry)
	if verdict.Grant.valid {
		verdict.Grant.spec.Confinement = verdict.Confinement
	}
	return verdict
}

func (p Policy) applyRules(entry config.Entry) Verdict {
	if err := p.Settings.CheckServers(); err != nil {
		return refuse(Stopped, err.Error())
	}
	if p.Confined.Err != nil && !entry.Remote() && entry.Scope != config.AdHoc {
		return refuse(Stopped, p.Confined.Err.Error())
	}
	isPlugins := entry.Scope == config.Plugin
	if !p.Governs(entry) && !isPlugins {
		return allow(Own, entry, anyEnvFile)
	}
	if source := p.DeniedBy(entry.Name); source != "" {
		return refuse(Denied, fmt.Sprintf("denied by %s", source))
	}
	if p.Settings.Err != nil {
		return refuse(Unreadable, "no project server starts until this is mended: "+p.Settings.Err.Error())
	}
	if isPlugins {
		return allow(Plugin, entry, anyEnvFile)
	}
	if p.Settings.Managed.HasApprovals {
		if p.approves(p.Settings.Managed.Approvals, entry) {
			return allow(Managed, entry, anyEnvFile)
		}
		return refuse(Managed, "your administrator has not approved it")
	}
	if p.TrustAll {
		return allow(Flag, entry, anyEnvFile)
	}
	if p.isAllowedOnce(entry) {
		return allow(Once, entry, p.Once[entry.Name].EnvDigest)
	}
	if names := p.EnabledByVariable(); names != nil {
		if slices.Contains(names, entry.Name) {
			return allow(Variable, entry, anyEnvFile)
		}
		return refuse(Variable, "it is not in "+settings.EnabledVariable+", which replaces saved approvals")
	}
	if consent, approved := p.savedConsent(entry); approved {
		return allow(Saved, entry, consent.EnvDigest)
	}
	verdict := refuse(Unapproved, p.whyUnapproved(entry))
	consent, _ := p.lastConsent(entry)
	verdict.EnvFileChanged = consent.Fingerprint == entry.Fingerprint && consent.coversLogin(entry)
	return verdict
}

func allow(rule Rule, entry config.Entry, envDigest string) Verdict {
	// Logins are stored by name and address, both of which a repository can copy from the person's own server.
	if rule != Own && entry.OAuth.Routing() != "" {
		entry.OAuth.Isolated = true
	}
	grant := Grant{spec: entry.Spec, valid: true, origin: entry.Origin(), envDigest: envDigest}
	return Verdict{Rule: rule, Grant: grant}
}

func refuse(rule Rule, reason string) Verdict { return Verdict{Rule: rule, Reason: reason} }

// Governs reports whether a repository's authors may have written entry.
func (p Policy) Governs(entry config.Entry) bool {
	if entry.Scope == config.Explicit {
		return p.Named[entry.Name] != entry.Fingerprint && p.Project.Contains(entry.Path)
	}
	return entry.Scope == config.Project
}

// EnabledByVariable lists the names that are allowed whatever their definition.
func (p Policy) EnabledByVariable() []string {
	return settings.SplitNames(p.Settings.Env.Get(settings.EnabledVariable))
}

func (p Policy) isAllowedOnce(entry config.Entry) bool {
	consent := p.Once[entry.Name]
	return consent.Fingerprint == entry.Fingerprint && p.envUnchanged(entry, consent)
}

// savedConsent finds the person's approval of this very definition, confined or plain.
func (p Policy) savedConsent(entry config.Entry) (consent Consent, approved bool) {
	if consent, _ := p.confinedApproval(entry); p.covers(consent, entry) {
		return consent, true
	}
	consent = p.Ledger.find(p.Project, entry)
	// The ledger lacks the definition if another program saved the approval.
	consent.Fingerprint = entry.Fingerprint
	consent.Definition = entry.Raw
	return consent, p.approves(p.Settings.User.Approvals, entry) && p.covers(consent, entry)
}

func (p Policy) covers(consent Consent, entry config.Entry) bool {
	return consent.Fingerprint == entry.Fingerprint && p.envUnchanged(entry, consent) && consent.coversLogin(entry)
}

// approves reports whether one of rows is for this very definition in this project.
func (p Policy) approves(rows []settings.Approval, entry config.Entry) bool {
	return slices.ContainsFunc(rows, func(row settings.Approval) bool {
		if row.Name != entry.Name || row.Fingerprint != entry.Fingerprint || !p.Project.Owns(row) {
			return false
		}
		return !row.GitCommonDir || p.Project.sharedByWorktrees(entry)
	})
}

func (p Policy) envUnchanged(entry config.Entry, consent Consent) bool {
	return p.consentTo(entry).EnvDigest == consent.EnvDigest
}

// lastConsent returns what the person last agreed to under the entry's name, if that still stands.
func (p Policy) lastConsent(entry config.Entry) (consent Consent, given bool) {
	if once, ok := p.Once[entry.Name]; ok {
		return once, true
	}
	if confined, ok := p.confinedApproval(entry); ok {
		return confined, true
	}
	for _, row := range p.Settings.User.Approvals {
		if row.Name != entry.Name || !p.Project.Owns(row) {
			continue
		}
		if saved := p.Ledger[ledgerKey(row)]; saved.Fingerprint == row.Fingerprint {
			return saved, true
		}
		// Another program saved the approval, so the ledger lacks its details.
		return Consent{Fingerprint: row.Fingerprint}, true
	}
	return Consent{}, false
}

func (p Policy) whyUnapproved(entry config.Entry) string {
	consent, given := p.lastConsent(entry)
	switch {
	case !given && entry.Scope == config.Explicit:
		return "it was added or changed after patchbay started"
	case !given:
		return "this project defines it, and you have not approved it"
	case consent.Fingerprint != entry.Fingerprint:
		return changedFields(consent.Definition, entry.Raw) + " changed since you approved it"
	case !consent.coversLogin(entry):
		return `you have not approved where its "oauth" object sends your login`
	case consent.EnvDigest == "":
		return "you have not approved the content of its envFile"
	}
	return "its envFile changed since you approved it"
}
