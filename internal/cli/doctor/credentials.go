package doctor

import (
	"slices"
	"strings"

	"patchbay/internal/text/shellwords"
	"patchbay/mcp/config"
)

// checkCredentials points out the evident credentials that are written out. It names their fields, never their values.
func (s Setup) checkCredentials() []Finding {
	var findings []Finding
	for _, entry := range s.Snapshot.OwnEntries() {
		var movable, byHand []string
		for _, credential := range entry.Credentials() {
			switch {
			case credential.ByHand:
				byHand = append(byHand, credential.Field)
			case !credential.Guessed:
				movable = append(movable, credential.Field)
			}
		}
		if movable != nil {
			command := "patchbay mcp move-secrets " + entry.Name
			if entry.Scope == config.Explicit {
				command += " --mcp-config " + shellwords.Join([]string{entry.Path})
			}
			findings = append(findings, s.writtenOut(entry, movable, "Run `"+command+"`"))
		}
		if byHand != nil {
			findings = append(findings, s.writtenOut(entry, byHand, config.ByHandAdvice))
		}
	}
	return findings
}

func (s Setup) writtenOut(entry config.Entry, fields []string, advice string) Finding {
	const format = "%s has a credential written out in %s. %s"
	path := s.Snapshot.Sources.Shorten(entry.Path)
	return newFinding(Warning, entry.Name, format, path, strings.Join(slices.Compact(fields), ", "), advice)
}
