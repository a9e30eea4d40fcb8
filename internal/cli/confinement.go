package cli

import (
	"fmt"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/text/sanitize"
	"patchbay/internal/text/shellwords"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
	"patchbay/mcp/reach"
)

// printReach says what a confined server can reach, and warns of each grant that undoes its confinement.
func printReach(console *console, sources config.Sources, entry config.Entry) error {
	confinement := entry.Confinement
	lines := []string{entry.Name + " is confined."}
	for _, line := range reach.Describe(confinement, sources.Home) {
		lines = append(lines, "  "+sanitize.Strict(line.String()))
	}
	lines = append(lines, "  Private folder: "+sources.Home.Abbreviate(confinement.Folder))
	switch {
	case confinement.Project != "":
	case entry.Sharing.AcrossProjects:
		lines = append(lines, "  While it is shared across projects, it reads none of them without a grant.")
	default:
		lines = append(lines, "  This folder holds your home, so it does not count as a project to read.")
	}
	if err := console.say("%s", strings.Join(lines, "\n")); err != nil {
		return err
	}
	for _, hazard := range reach.Hazards(confinement.Grants, sources.Home, sources.Project) {
		console.warn("warning: %s", sanitize.Strict(hazard))
	}
	return nil
}

// mentionWithdrawn names the grants that a server had and has no longer.
func mentionWithdrawn(console *console, home settings.Home, before, after config.Entry) {
	withdrawn := grantsBeyond(before.Confinement.Grants, after.Confinement.Grants)
	if !withdrawn.IsZero() {
		console.warn("No longer granted: %s", grantFlags(withdrawn, home))
	}
}

// mentionProposal names what the entry seems to need and was not granted. A command grants nothing by itself.
func mentionProposal(console *console, home settings.Home, entry config.Entry) {
	missing := grantsBeyond(reach.Propose(entry, home), entry.Confinement.Grants)
	if !missing.IsZero() {
		console.warn("Its entry suggests that it needs more. If you agree: patchbay mcp confine %s --add %s",
			entry.Name, grantFlags(missing, home))
	}
}

func mentionDcode(console *console, entry config.Entry) {
	switch entry.Scope {
	case config.Project:
		console.warn("dcode cannot confine a server, so it does not count this one as approved.")
	case config.User, config.Plugin, config.Explicit:
		console.warn("Only patchbay confines it: dcode runs your own servers with all your access.")
	}
}

// grantsBeyond returns those of wanted that granted does not cover.
func grantsBeyond(wanted, granted confine.Grants) confine.Grants {
	beyond := confine.Grants{
		Read:    pathsOutside(wanted.Read, slices.Concat(granted.Read, granted.Write)),
		Write:   pathsOutside(wanted.Write, granted.Write),
		Network: wanted.Network && !granted.Network,
	}
	for _, host := range wanted.Hosts {
		if !granted.Network && !slices.Contains(granted.Hosts, host) {
			beyond.Hosts = append(beyond.Hosts, host)
		}
	}
	return beyond
}

func pathsOutside(paths, folders []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return textfile.WithinAny(folders, path) })
}

// grantFlags writes grants as the flags that would give them, for a POSIX shell.
func grantFlags(grants confine.Grants, home settings.Home) string {
	var words []string
	for _, path := range grants.Read {
		words = append(words, "--read", home.Abbreviate(path))
	}
	for _, path := range grants.Write {
		words = append(words, "--write", home.Abbreviate(path))
	}
	for _, host := range grants.Hosts {
		words = append(words, "--host", host)
	}
	if grants.Network {
		words = append(words, "--network")
	}
	return sanitize.Strict(shellwords.Join(words))
}

// describeConfinement returns, for example, "confined, with --network".
func describeConfinement(grants confine.Grants, home settings.Home) string {
	if grants.IsZero() {
		return "confined, with no grants"
	}
	return fmt.Sprintf("confined, with %s", grantFlags(grants, home))
}

// confinementReport is part of each JSON report on a server or an approval.
type confinementReport struct {
	Confined bool `json:"confined"`
	// Grants is null unless the server is confined.
	Grants *grantsReport `json:"grants"`
}

type grantsReport struct {
	Read    []string `json:"read"`
	Write   []string `json:"write"`
	Hosts   []string `json:"hosts"`
	Network bool     `json:"network"`
}

func newConfinementReport(confinement config.Confinement) confinementReport {
	if !confinement.On {
		return confinementReport{}
	}
	grants := confinement.Grants
	return confinementReport{Confined: true, Grants: &grantsReport{
		Read:    neverNil(grants.Read),
		Write:   neverNil(grants.Write),
		Hosts:   neverNil(grants.Hosts),
		Network: grants.Network,
	}}
}
