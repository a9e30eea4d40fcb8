package shared

import (
	"fmt"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/config"
)

// Edition stands for what the person's files say of a server at one time: its entry, and the stored variables and the
// envFile that it names. Unlike a Launch, it does not depend on the caller's shell or folder.
type Edition struct {
	// EnvFile is the path of the envFile, which one entry may find anew in each project.
	EnvFile string `json:"envFile,omitempty"`
	Digest  string `json:"digest"`
	// Variables are the names that the entry refers to.
	Variables []string `json:"variables,omitempty"`
}

// NewEdition reads the files that a local server's definition refers to.
func NewEdition(spec config.Spec, home settings.Home) Edition {
	home.Shell = nil
	stored := home.ReadEnv().WithoutKeyring()
	entry := fmt.Sprintf("%q %q %q %q %t", spec.Command, spec.Args, spec.Env, spec.Cwd, spec.Roots)
	edition := Edition{
		EnvFile: spec.EnvFilePath(stored),
		Digest:  jsontext.Digest(entry + spec.DigestInputs(stored)),
	}
	for _, reference := range spec.References() {
		edition.Variables = append(edition.Variables, reference.Variable)
	}
	return edition
}

// Outdates reports whether the files have changed since an earlier edition of the same server.
func (e Edition) Outdates(earlier Edition) bool {
	return e.EnvFile == earlier.EnvFile && e.Digest != earlier.Digest
}
