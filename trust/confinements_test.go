package trust_test

import (
	"cmp"
	"os"
	"runtime"
	"testing"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/mcp/config"
	"patchbay/trust"
)

const (
	confinedFile = "home/.deepagents/.state/patchbay/confined.json"
	original     = `{"command": "x"}`
	edited       = `{"command": "x", "args": ["more"]}`
)

func someGrants() confine.Grants { return confine.Grants{Hosts: []string{"example.com"}} }

func confinedPolicyAt(w *World, root string) trust.Policy {
	policy := policyAt(w, root)
	policy.Confined = trust.ReadConfinements(w.Home())
	return policy
}

func entryIn(w *World, file string, scope config.Scope, name, definition string) config.Entry {
	entries, err := w.Sources("").Parse(w.Path(file), scope, `{"`+name+`": `+definition+`}`)
	Must(w.T, err)
	return entries[0]
}

// withConfinedApproval returns a world in which the project's server "s" is allowed, confined.
func withConfinedApproval(t *testing.T) (*World, config.Entry) {
	w := NewWorld(t)
	entry := projectEntry(w, original)
	Must(t, confinedPolicyAt(w, Project).AllowConfined(w.Home(), entry, someGrants()))
	return w, entry
}

// howItRuns returns "not", "plain" or "confined".
func howItRuns(policy trust.Policy, entry config.Entry) string {
	grant := policy.Decide(entry).Grant
	switch {
	case !grant.Valid():
		return "not"
	case grant.Spec().Confinement.On:
		return "confined"
	}
	return "plain"
}

func TestNoRuleFreesAConfinedServer(t *testing.T) {
	for name, c := range map[string]struct {
		definition, file, server, env, project string
		scope                                  config.Scope
		flag, once                             bool
		want                                   string
	}{
		"as approved":              {want: "confined"},
		"under the flag":           {flag: true, want: "confined"},
		"edited":                   {definition: edited, want: "not"},
		"edited, under the flag":   {definition: edited, flag: true, want: "confined"},
		"edited, allowed once":     {definition: edited, once: true, want: "confined"},
		"edited, in the variable":  {definition: edited, env: settings.EnabledVariable + "=s", want: "confined"},
		"moved to the other file":  {file: Project + "/.deepagents/.mcp.json", want: "confined"},
		"named by --mcp-config":    {scope: config.Explicit, want: "confined"},
		"edited and named":         {scope: config.Explicit, definition: edited, want: "confined"},
		"named from elsewhere":     {scope: config.Explicit, definition: edited, project: "other", want: "confined"},
		"copied":                   {scope: config.Explicit, file: "copy.json", want: "confined"},
		"copied under a new name":  {scope: config.Explicit, file: "copy.json", server: "t", want: "confined"},
		"copied into an agent":     {scope: config.Connector, file: "agent/s.json", want: "confined"},
		"a namesake in a file":     {scope: config.Explicit, file: "copy.json", definition: edited, want: "plain"},
		"a namesake of one's own":  {scope: config.User, file: UserFile, want: "plain"},
		"in another project":       {project: "other", file: "other/.mcp.json", want: "not"},
		"turned into a remote one": {definition: `{"url": "https://example.com"}`, want: "not"},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := withConfinedApproval(t)
			w.Write(DotEnv, c.env)
			scope := cmp.Or(c.scope, config.Project)
			definition := cmp.Or(c.definition, original)
			entry := entryIn(w, cmp.Or(c.file, ProjectFile), scope, cmp.Or(c.server, "s"), definition)
			policy := confinedPolicyAt(w, cmp.Or(c.project, Project))
			policy.TrustAll = c.flag
			policy.Named = map[string]string{entry.Name: entry.Fingerprint}
			if c.once {
				policy = policy.WithOnce([]config.Entry{entry})
			}
			Equal(t, howItRuns(policy, entry), c.want)
		})
	}
}

func TestConfiningTakesThePlainApprovalAndLiftingGivesItBack(t *testing.T) {
	w := NewWorld(t)
	entry := projectEntry(w, original)
	Must(t, confinedPolicyAt(w, Project).Allow(w.Home(), []config.Entry{entry}))
	Must(t, confinedPolicyAt(w, Project).Confine(w.Home(), entry, someGrants()))
	Equal(t, howItRuns(confinedPolicyAt(w, Project), entry), "confined")
	// This policy reads only what the first release did.
	Equal(t, howItRuns(policyAt(w, Project), entry), "not")
	if info, err := os.Stat(w.Path(confinedFile)); runtime.GOOS != "windows" {
		Must(t, err)
		Equal(t, info.Mode().Perm(), 0o600)
	}

	Must(t, confinedPolicyAt(w, Project).Unconfine(w.Home(), entry))
	Equal(t, howItRuns(confinedPolicyAt(w, Project), entry), "plain")
}

func TestConfiningThatFailsHalfWayLeavesTheServerUnapproved(t *testing.T) {
	w := NewWorld(t)
	entry := projectEntry(w, original)
	Must(t, confinedPolicyAt(w, Project).Allow(w.Home(), []config.Entry{entry}))
	w.Write(confinedFile+".lock/in-the-way", "")
	Fails(t, confinedPolicyAt(w, Project).Confine(w.Home(), entry, someGrants()))
	Equal(t, howItRuns(confinedPolicyAt(w, Project), entry), "not")
}

func TestNeitherConfiningNorLiftingApprovesAnything(t *testing.T) {
	w, _ := withConfinedApproval(t)
	changed := projectEntry(w, edited)
	Must(t, confinedPolicyAt(w, Project).Confine(w.Home(), changed, confine.Grants{}))
	Equal(t, howItRuns(confinedPolicyAt(w, Project), changed), "not")
	Must(t, confinedPolicyAt(w, Project).Unconfine(w.Home(), changed))
	Equal(t, howItRuns(confinedPolicyAt(w, Project), changed), "not")
}

func TestAnEditedServerStaysConfinedWhenItIsApprovedAgain(t *testing.T) {
	for name, approve := range map[string]func(w *World, before, after config.Entry) error{
		"by the person": func(w *World, _, after config.Entry) error {
			return confinedPolicyAt(w, Project).Allow(w.Home(), []config.Entry{after})
		},
		"by an edit in patchbay": func(w *World, before, after config.Entry) error {
			_, err := confinedPolicyAt(w, Project).Carry(w.Home(), before, after)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, before := withConfinedApproval(t)
			after := projectEntry(w, edited)
			Equal(t, confinedPolicyAt(w, Project).Decide(after).Reason, "args changed since you approved it")
			Must(t, approve(w, before, after))
			policy := confinedPolicyAt(w, Project)
			Equal(t, policy.Decide(after).Grant.Spec().Confinement.Grants, someGrants())
			Equal(t, howItRuns(policy, before), "not")
			Equal(t, howItRuns(policyAt(w, Project), after), "not")
		})
	}
}

func TestAnOwnServerStaysConfinedWhenItsFileIsLinkedElsewhere(t *testing.T) {
	w := NewWorld(t)
	own := entryIn(w, UserFile, config.User, "s", original)
	Must(t, confinedPolicyAt(w, Project).Confine(w.Home(), own, someGrants()))
	w.Write("dotfiles/servers.json", "")
	if err := os.Symlink(w.Path("dotfiles/servers.json"), w.Path(UserFile)); err != nil {
		t.Skip(err)
	}
	policy := confinedPolicyAt(w, "other")
	Equal(t, howItRuns(policy, entryIn(w, UserFile, config.User, "s", edited)), "confined")
	Equal(t, howItRuns(policy, entryIn(w, "dotfiles/servers.json", config.Explicit, "s", edited)), "confined")
}

func TestACopyStaysConfinedWhenPatchbayEditsIt(t *testing.T) {
	w, _ := withConfinedApproval(t)
	before := entryIn(w, "copy.json", config.Explicit, "s", original)
	after := entryIn(w, "copy.json", config.Explicit, "s", edited)
	Fails(t, confinedPolicyAt(w, Project).Unconfine(w.Home(), before), "is the same as")
	_, err := confinedPolicyAt(w, Project).Carry(w.Home(), before, after)
	Must(t, err)
	Equal(t, howItRuns(confinedPolicyAt(w, Project), after), "confined")
}

func TestAConfinedApprovalCoversItsEnvFile(t *testing.T) {
	w := NewWorld(t)
	w.Write(Project+"/s.env", "A=1")
	entry := projectEntry(w, `{"command": "x", "envFile": "s.env"}`)
	Must(t, confinedPolicyAt(w, Project).AllowConfined(w.Home(), entry, someGrants()))
	Equal(t, howItRuns(confinedPolicyAt(w, Project), entry), "confined")
	w.Write(Project+"/s.env", "A=2")
	Equal(t, confinedPolicyAt(w, Project).Decide(entry).Reason, "its envFile changed since you approved it")
}

func TestARevokedServerIsJudgedAfreshButNotFreedByTheFlag(t *testing.T) {
	w, entry := withConfinedApproval(t)
	permissions := confinedPolicyAt(w, Project).Permissions()
	Equal(t, permissions[0].Verb(), "allowed, confined")
	Must(t, trust.Revoke(w.Home(), permissions))

	policy := confinedPolicyAt(w, Project)
	Equal(t, len(policy.Permissions()), 0)
	Equal(t, howItRuns(policy, entry), "not")
	policy.TrustAll = true
	Equal(t, howItRuns(policy, entry), "confined")
	Equal(t, policy.Decide(entry).Confinement.Grants.IsZero(), true)

	Must(t, policy.Allow(w.Home(), []config.Entry{entry}))
	policy = confinedPolicyAt(w, Project)
	policy.TrustAll = true
	Equal(t, howItRuns(policy, entry), "plain")
}

func TestARecordThatCannotBeReadStopsEveryLocalServer(t *testing.T) {
	for name, text := range map[string]string{
		"empty":            "",
		"cut short":        `{"version":1,"data":[{"name":"s"`,
		"without data":     `{"version":1}`,
		"null":             `{"version":1,"data":null}`,
		"without version":  `{"data":[]}`,
		"a row of nothing": `{"version":1,"data":[{}]}`,
		"a relative grant": `{"version":1,"data":[{"name":"s","file":"f","grants":{"read":["."]}}]}`,
		"newer":            `{"version":2,"data":[]}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Write(confinedFile, text)
			policy := confinedPolicyAt(w, Project)
			policy.TrustAll = true
			own := entryIn(w, UserFile, config.User, "s", original)
			Equal(t, howItRuns(policy, own), "not")
			Equal(t, howItRuns(policy, projectEntry(w, original)), "not")
			Equal(t, howItRuns(policy, projectEntry(w, `{"url": "https://example.com"}`)), "plain")
			Fails(t, policy.Confine(w.Home(), own, someGrants()), "confined.json")
			Fails(t, policy.Unconfine(w.Home(), own), "confined.json")
			Fails(t, policy.Allow(w.Home(), []config.Entry{projectEntry(w, original)}), "confined.json")
			Equal(t, w.Read(confinedFile), text)
		})
	}
}

func TestEachConfinedServerHasAFolderOfItsOwn(t *testing.T) {
	w, entry := withConfinedApproval(t)
	elsewhere := entryIn(w, "other/.mcp.json", config.Project, "s", original)
	Must(t, confinedPolicyAt(w, "other").AllowConfined(w.Home(), elsewhere, someGrants()))
	own := entryIn(w, UserFile, config.User, "s", original)
	Must(t, confinedPolicyAt(w, Project).Confine(w.Home(), own, someGrants()))
	copied := entryIn(w, "copy.json", config.Explicit, "s", original)

	here := confinedPolicyAt(w, Project)
	folders := map[string]bool{
		own.Place.Dir:                                                     true,
		here.Decide(entry).Confinement.Folder:                             true,
		here.Decide(own).Confinement.Folder:                               true,
		here.Decide(copied).Confinement.Folder:                            true,
		confinedPolicyAt(w, "other").Decide(elsewhere).Confinement.Folder: true,
	}
	Equal(t, len(folders), 5)
	Equal(t, here.Decide(projectEntry(w, edited)).Confinement.Folder, here.Decide(entry).Confinement.Folder)
}
