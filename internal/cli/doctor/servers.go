package doctor

import (
	"context"
	"slices"

	"patchbay/internal/sys/confine"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func (s Setup) checkServers() []Finding {
	if len(s.Snapshot.Servers) == 0 {
		const advice = "add one with `patchbay mcp add`, or bring yours over with `patchbay mcp import`"
		return []Finding{newFinding(Note, "none", advice)}
	}
	lackingLogin := s.Logins.Lacking()
	var findings []Finding
	for _, server := range s.Snapshot.Servers {
		lacksLogin := slices.Contains(lackingLogin, server.Name)
		findings = append(findings, s.checkServer(server, lacksLogin))
		for _, warning := range server.Warnings {
			findings = append(findings, newFinding(Warning, server.Name, "%s", warning))
		}
	}
	return findings
}

func (s Setup) checkServer(server *workspace.Server, lacksLogin bool) Finding {
	name := server.Name
	switch server.Status {
	case mcp.Failed:
		return newFinding(Fault, name, "%s", server.Reason)
	case mcp.Untrusted:
		const format = "untrusted, so not checked: %s. Review it with `patchbay trust allow %s`"
		return newFinding(Note, name, format, server.Reason, name)
	case mcp.Denied, mcp.Disabled:
		return newFinding(Note, name, "%s: %s", server.Status, server.Reason)
	}

	launch, err := s.Launch(name)
	if err != nil {
		return newFinding(Fault, name, "%v", err)
	}
	if lacksLogin {
		return newFinding(Fault, name, "it has no login. Run `patchbay mcp login %s`", name)
	}
	if launch.Remote() {
		return newFinding(OK, name, "its address and variables are in order")
	}
	program, err := s.Hub.Program(launch)
	if err != nil {
		return newFinding(Fault, name, "%v", err)
	}
	text := "runs " + s.Snapshot.Sources.Home.Abbreviate(program)
	if launch.Confinement.On {
		if err := confine.Check(); err != nil {
			return newFinding(Fault, name, "%v", err)
		}
		if err := confine.CheckGrants(launch.Confinement.Grants); err != nil {
			return newFinding(Fault, name, "%v", err)
		}
		text += ", confined"
	}
	if launch.Sharing.On {
		text += ", in one process that all your clients share"
	}
	return newFinding(OK, name, "%s", text)
}

// checkKeyring says where the servers' logins are kept.
func (s Setup) checkKeyring(ctx context.Context) Finding {
	const inFiles = "logins are kept in files that only you can read"
	if s.Snapshot.Policy.Settings.TokensInFiles {
		return newFinding(OK, "keyring", `not used, as token_store = "file" asks; `+inFiles)
	}
	present, err := s.Logins.TryKeyring(ctx)
	if err != nil {
		return newFinding(Fault, "keyring", "%v", err)
	}
	if !present {
		return newFinding(Note, "keyring", "this session has none, so "+inFiles)
	}
	return newFinding(OK, "keyring", "it answers, so new logins are sealed")
}
