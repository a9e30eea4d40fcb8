package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/text/expand"
)

// Launch is a Spec with every reference expanded. It holds secrets, and is made
// only for a server that is allowed to start.
type Launch struct {
	Spec
	// Dir is the working directory.
	Dir string
	// Secrets holds the values to mask, with their names.
	Secrets []Pair
}

// field is a value in which references expand.
type field struct {
	// label names the field in messages.
	label string
	value *string
	// forLogin means that the value goes to the login service, and not to the server.
	forLogin bool
	// isArg means that the entry's own env may supply the variables.
	isArg bool
	// expandsItself means that the program fills in the variables of its environment by itself.
	expandsItself bool
	// verbatim means that this one is taken as it is.
	verbatim bool
}

// unshare gives s its own slices, so that a change to their elements does not reach the spec that s was copied from.
func (s *Spec) unshare() {
	s.Args = slices.Clone(s.Args)
	s.Env = slices.Clone(s.Env)
	s.Headers = slices.Clone(s.Headers)
}

// expandableFields points at each value that may hold references. It is safe to write through the pointers.
func (s *Spec) expandableFields() []field {
	s.unshare()
	fields := []field{
		{label: "command", value: &s.Command, verbatim: s.Verbatim},
		{label: "cwd", value: &s.Cwd},
		{label: "envFile", value: &s.EnvFile},
		{label: "url", value: &s.URL},
	}
	// The variables come before the arguments, which may use their expanded values.
	for i := range s.Env {
		fields = append(fields, field{label: "env." + s.Env[i].Name, value: &s.Env[i].Value})
	}
	for i := range s.Args {
		fields = append(fields, field{
			label:         fmt.Sprintf("args[%d]", i),
			value:         &s.Args[i],
			isArg:         true,
			expandsItself: s.isMCPRemoteHeader(i),
			verbatim:      s.Verbatim,
		})
	}
	for i := range s.Headers {
		fields = append(fields, field{label: "headers." + s.Headers[i].Name, value: &s.Headers[i].Value})
	}
	for _, oauth := range s.OAuth.fields() {
		fields = append(fields, field{label: "oauth." + oauth.key, value: oauth.value, forLogin: true})
	}
	return fields
}

// Reference is one of the person's variables, and the field that reads it.
type Reference struct {
	Variable string
	// Field names the field in messages.
	Field string
	// ForLogin means that the value goes to the login service, and not to the server.
	ForLogin bool
}

// References lists the variables that starting the server would read. It reads none.
func (s Spec) References() []Reference {
	var references []Reference
	for _, f := range s.expandableFields() {
		if f.verbatim {
			continue
		}
		for _, name := range expand.Names(*f.value) {
			_, builtIn := s.Place.Lookup(name)
			isOwn := f.isArg && s.supplies(name)
			if !builtIn && !isOwn {
				references = append(references, Reference{Variable: name, Field: f.label, ForLogin: f.forLogin})
			}
		}
	}
	return references
}

// Lookup knows the variables that patchbay itself defines.
func (p Place) Lookup(name string) (string, bool) {
	switch name {
	case "workspaceFolder", projectVariable:
		return p.Project, true
	case "workspaceFolderBasename":
		return filepath.Base(p.Project), true
	case "pathSeparator":
		return string(filepath.Separator), true
	case "userHome":
		return p.User, true
	}
	return "", false
}

// Abs resolves a cwd, an envFile or a key file.
func (p Place) Abs(path string) string {
	path = settings.ExpandTilde(path, p.User)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Base, path)
}

// Expand fills in the references from env. It opens the keyring if one names a sealed secret, and so may block.
func (s Spec) Expand(env settings.Env) (Launch, error) {
	launch := Launch{Spec: s, Dir: s.Place.Dir}
	if s.Confinement.On && s.Place.OwnDir {
		// Its usual folder is trusted by a later start that is not confined, so it must leave nothing there.
		launch.Dir = s.Confinement.Folder
	}
	if err := launch.expandFields(env); err != nil {
		return Launch{}, err
	}
	launch.resolvePaths()
	launch.Secrets = append(launch.Secrets, launch.secrets()...)
	// A variable may have brought in a relative path that the entry does not show.
	if err := launch.Ambiguity(); err != nil {
		return launch, err
	}
	if !launch.Remote() {
		if !launch.sets(projectVariable) && !s.Sharing.AcrossProjects {
			launch.Env = append(launch.Env, Pair{Name: projectVariable, Value: s.Place.Project})
		}
		return launch, nil
	}
	err := launch.prepareRequest()
	return launch, err
}

// lookup finds the value of a variable for a field. It keeps each of the person's that it reads as a secret.
func (l *Launch) lookup(f field, name string, find expand.Lookup) (string, bool) {
	if value, builtIn := l.Place.Lookup(name); builtIn {
		return value, true
	}
	if f.isArg && l.supplies(name) {
		return l.ownValue(f, name), true
	}
	value, set := find(name)
	if name == "HOME" && !set {
		// Windows has no such variable, and patchbay writes it for "~".
		return l.Place.User, true
	}
	if !namesAPlace(name) {
		l.Secrets = append(l.Secrets, Pair{Name: name, Value: value})
	}
	return value, set
}

func (l *Launch) expandFields(env settings.Env) error {
	written := l.Spec
	for _, f := range l.expandableFields() {
		if f.verbatim {
			continue
		}
		resolver := env.Resolver()
		if f.value == &l.EnvFile {
			// The file is watched and protected, so its path must be known while the keyring is locked.
			resolver = env.WithoutKeyring().Resolver()
		}
		expanded, err := resolver.Expand(*f.value, func(name string) (string, bool) {
			return l.lookup(f, name, resolver.Lookup)
		})
		if unset, ok := errors.AsType[*expand.UnsetError](err); ok {
			return errors.Join(written.explainUnset(unset, f.label, env), env.Err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.label, err)
		}
		*f.value = expanded
	}
	return nil
}

func (l *Launch) resolvePaths() {
	if !l.Verbatim {
		l.Command = settings.ExpandTilde(l.Command, l.Place.User)
		l.Args = argsWithHome(l.Command, l.Args, l.Place.User)
	}
	if l.Cwd != "" {
		l.Dir = l.Place.Abs(l.Cwd)
	}
	if l.EnvFile != "" {
		l.EnvFile = l.Place.Abs(l.EnvFile)
	}
	if l.OAuth.PrivateKeyFile != "" {
		l.OAuth.PrivateKeyFile = l.Place.Abs(l.OAuth.PrivateKeyFile)
	}
}

// EnvFilePath is where the envFile lies, or "" if there is none or its path cannot be expanded.
func (s Spec) EnvFilePath(env settings.Env) string {
	launch, _ := Spec{Transport: Stdio, EnvFile: s.EnvFile, Place: s.Place}.Expand(env)
	return launch.EnvFile
}

// namesAPlace is true of variables whose masking would garble every path on the screen.
func namesAPlace(name string) bool {
	return slices.Contains([]string{"HOME", "USERPROFILE", "PWD", "TMPDIR", "USER"}, name)
}

// CheckAddress refuses an address that cannot work. One with a variable can be checked only when the server starts.
func (s Spec) CheckAddress() error {
	if !s.Remote() || strings.Contains(s.URL, "${") {
		return nil
	}
	address := Launch{Spec: Spec{URL: s.URL}}
	return address.prepareRequest()
}

func isHTTPAddress(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return false
	}
	return parsed.Scheme == "http" || parsed.Scheme == "https"
}

// prepareRequest checks the address and the headers of a remote server, and trims the headers.
func (l *Launch) prepareRequest() error {
	if !isHTTPAddress(l.URL) {
		return errors.New("url: this is not an HTTP address. Write it as https://host/path")
	}
	for i, header := range l.Headers {
		// A token read from a file often ends in a line break.
		l.Headers[i].Value = strings.TrimSpace(header.Value)
		if strings.ContainsAny(l.Headers[i].Value, "\r\n\x00") {
			return fmt.Errorf("headers.%s: the value holds a line break. Remove it", header.Name)
		}
	}
	return nil
}
