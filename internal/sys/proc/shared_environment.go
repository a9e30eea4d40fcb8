package proc

import (
	"os"
	"slices"
	"strings"

	"patchbay/internal/sys/envvars"
)

// A shared server must be started alike by every client, and editors pass on other variables than a shell has. So some
// are saved from one shell. Those for proxies, certificates and Docker never are: they decide what a server reaches,
// and may hold a password.
const (
	// fixedNames always come from the saved shell.
	fixedNames = `
		PATH SHELL LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME`
	// defaultNames come from it when the client has none. The client's own are the newer word.
	defaultNames = `
		LOGNAME USER TZ DISPLAY WAYLAND_DISPLAY XDG_SESSION_TYPE XDG_CURRENT_DESKTOP
		XDG_CACHE_HOME XDG_CONFIG_HOME XDG_CONFIG_DIRS XDG_DATA_HOME XDG_DATA_DIRS XDG_STATE_HOME`
	// defaultPathNames are defaults too, for as long as their path exists, which may be only until a logout.
	defaultPathNames = `TMPDIR TMP TEMP XAUTHORITY XDG_RUNTIME_DIR`
)

// SavedForSharing returns the part of a shell's environment that InheritedByShared needs.
func SavedForSharing(shell envvars.Map) envvars.Map {
	saved := envvars.Map{}
	for name := range strings.FieldsSeq(fixedNames + " " + defaultNames + " " + defaultPathNames) {
		if value, set := shell.Lookup(name); set {
			saved.Set(name, value)
		}
	}
	return saved
}

// InheritedByShared is Inherited for a process that serves many clients.
func InheritedByShared(shell, saved envvars.Map) envvars.Map {
	env := Inherited(shell)
	for name := range strings.FieldsSeq(fixedNames) {
		delete(env, name)
	}
	for name, value := range SavedForSharing(saved) {
		if _, set := env.Lookup(name); !set && !isGonePath(name, value) {
			env.Set(name, value)
		}
	}
	return env
}

func isGonePath(name, value string) bool {
	if !slices.Contains(strings.Fields(defaultPathNames), name) {
		return false
	}
	_, err := os.Stat(value)
	return err != nil
}
