package trust

import (
	"maps"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// Consent is what the person agreed to, in more detail than config.toml's shared format holds.
type Consent struct {
	Fingerprint string `json:"fingerprint"`
	// Definition is the entry's JSON, which a later review compares with.
	Definition string `json:"definition"`
	EnvDigest  string `json:"envDigest,omitempty"`
	// LoginRouting holds the keys of "oauth" that decide where a credential goes. The fingerprint covers them too, but
	// an approval that lacks this was given by a program whose review did not explain them.
	LoginRouting string `json:"loginRouting,omitempty"`
}

// Ledger holds the Consent behind each approval that patchbay saved.
type Ledger map[string]Consent

func ledgerRecord(home settings.Home) settings.Record[Ledger] {
	return settings.Record[Ledger]{Path: home.StatePath("approvals.json")}
}

// ReadLedger reads the ledger. Without it, servers that have an envFile ask again.
func ReadLedger(home settings.Home) (Ledger, error) { return ledgerRecord(home).Load() }

func ledgerKey(row settings.Approval) string { return row.Name + "@" + row.ProjectRoot }

func (l Ledger) find(project Project, entry config.Entry) Consent {
	return l[ledgerKey(project.approval(entry))]
}

// consentTo reads the entry's envFile, so call it only for a definition that the person agreed to.
func (p Policy) consentTo(entry config.Entry) Consent {
	consent := Consent{Fingerprint: entry.Fingerprint, Definition: entry.Raw, LoginRouting: entry.OAuth.Routing()}
	path := entry.EnvFilePath(p.Settings.Env)
	if path != "" && p.Project.Contains(path) {
		// A file that cannot be read stops the server when it starts.
		text, _ := textfile.Read(path)
		consent.EnvDigest = jsontext.Digest(text)
	}
	return consent
}

// WithOnce returns the policy with entries allowed for this run.
func (p Policy) WithOnce(entries []config.Entry) Policy {
	once := map[string]Consent{}
	maps.Copy(once, p.Once)
	for _, entry := range entries {
		once[entry.Name] = p.consentTo(entry)
	}
	p.Once = once
	return p
}

// Allow saves approvals for entries, each in place of its old one and of the person's denial. A server that is
// confined stays so.
func (p Policy) Allow(home settings.Home, entries []config.Entry) error {
	// Another process may have confined one of them since this policy was read.
	p.Confined = ReadConfinements(home)
	if err := p.approve(home, entries); err != nil {
		return err
	}
	if err := p.forgetRevoked(home, entries); err != nil {
		return err
	}
	return home.EditSettings(func(editor *settings.Editor) {
		for _, entry := range entries {
			editor.SetListed(settings.KeyDenied, entry.Name, false)
		}
	})
}

func (p Policy) approve(home settings.Home, entries []config.Entry) error {
	var plain []config.Entry
	for _, entry := range entries {
		if p.Confined.Err != nil && !entry.Remote() {
			return p.Confined.Err
		}
		if !p.staysConfined(entry) {
			plain = append(plain, entry)
		} else if err := p.approveConfined(home, entry); err != nil {
			return err
		}
	}
	if plain == nil {
		return nil
	}
	return p.approvePlainly(home, plain)
}

func (p Policy) approvePlainly(home settings.Home, entries []config.Entry) error {
	if err := p.recordConsent(home, entries); err != nil {
		return err
	}
	return home.EditSettings(func(editor *settings.Editor) {
		for _, entry := range entries {
			p.revokeApprovals(editor, entry)
			editor.Approve(p.Project.approval(entry))
		}
	})
}

// Carry moves every approval of an entry to the one that the person made from it in patchbay. It lifts no denial.
func (p Policy) Carry(home settings.Home, before, after config.Entry) (Policy, error) {
	if before.Scope == config.Explicit && p.Named[before.Name] == before.Fingerprint {
		p.Named = maps.Clone(p.Named)
		p.Named[after.Name] = after.Fingerprint
	}
	if !p.Governs(after) {
		return p, p.followEdit(home, before, after)
	}
	if p.isAllowedOnce(before) {
		p = p.WithOnce([]config.Entry{after})
	}
	if _, approved := p.savedConsent(before); !approved {
		return p, p.followEdit(home, before, after)
	}
	return p, p.approve(home, []config.Entry{after})
}

// recordConsent writes entries to the ledger. It refuses if the settings, which get the approvals next, are broken.
func (p Policy) recordConsent(home settings.Home, entries []config.Entry) error {
	if p.Settings.Err != nil {
		return p.Settings.Err
	}
	return ledgerRecord(home).Update(func(ledger *Ledger) {
		if *ledger == nil {
			*ledger = Ledger{}
		}
		for _, entry := range entries {
			key := ledgerKey(p.Project.approval(entry))
			(*ledger)[key] = p.consentTo(entry)
		}
	})
}

func (p Policy) revokeApprovals(editor *settings.Editor, entry config.Entry) {
	editor.Revoke(func(row settings.Approval) bool { return row.Name == entry.Name && p.Project.Owns(row) })
}
