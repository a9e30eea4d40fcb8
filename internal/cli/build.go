package cli

import (
	"cmp"
	"runtime/debug"
)

// The linker sets these with -X. Nothing changes them at run time.
var (
	releaseVersion string
	slackClientID  string
	gitHubClientID string
)

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "(devel)" {
		return cmp.Or(releaseVersion, "dev")
	}
	return cmp.Or(releaseVersion, info.Main.Version, "dev")
}
