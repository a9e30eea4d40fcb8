package settings

import (
	"fmt"
	"maps"
	"strings"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/text/textfile"
)

// Env is the shell's variables, along with those of the .env file that the shell has not set. It also knows the
// sealed secrets, which are never among Vars.
type Env struct {
	Vars envvars.Map
	// Err says why some or all of .env is missing from Vars.
	Err error

	// faultyText is the text of .env if some of it is malformed. It is "" if none of the file could be read.
	faultyText string
	secrets    storedSecrets
}

// Lookup returns a variable's value, and reports whether it is set. It does not see a sealed secret, as Resolve does.
func (e Env) Lookup(name string) (string, bool) { return e.Vars.Lookup(name) }

// Get returns a variable's value, or "".
func (e Env) Get(name string) string { return e.Vars.Get(name) }

// mayHaveLost reports whether the part of .env that could not be read may set the variable.
func (e Env) mayHaveLost(name string) bool {
	_, set := e.Lookup(name)
	if set || e.Err == nil {
		return false
	}
	return e.faultyText == "" || strings.Contains(e.faultyText, name)
}

// ReadEnv reads .env and the names of the stored secrets afresh. It does not open the keyring.
func (h Home) ReadEnv() Env {
	env := h.readEnvFile()
	env.secrets = h.readSecrets()
	for name, secret := range env.secrets.byName {
		switch {
		case !secret.isSealed():
			h.maskSecret(name, env.Get(name))
		case env.Get(name) == "":
			// A line such as NAME= only waits for its value, and hides nothing.
			delete(env.Vars, name)
		}
	}
	maps.Copy(env.Vars, h.Shell)
	return env
}

// readEnvFile returns the variables of .env alone.
func (h Home) readEnvFile() Env {
	text, err := textfile.Read(h.EnvFile())
	vars := envvars.Map{}
	if textfile.Missing(err) {
		return Env{Vars: vars}
	}
	if err == nil {
		vars, err = ParseDotenv(text, h.Shell)
	}
	if err != nil {
		return Env{Vars: vars, Err: fmt.Errorf("cannot read %s: %w", h.EnvFile(), err), faultyText: text}
	}
	return Env{Vars: vars}
}
