package settings

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/seal"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/textfile"
)

// Home locates the person's files and holds the environment of their shell.
type Home struct {
	// UserDir is the person's home directory.
	UserDir string
	// Dir is the folder that patchbay shares with dcode, which is ~/.deepagents by default.
	Dir string
	// ManagedFile is the administrator's config file.
	ManagedFile string
	Shell       envvars.Map

	// policy is shared by the copies of a Home. If it is nil, each reading of the settings fetches a remote policy.
	policy *remotePolicy
	// keys and masks are nil until WithSecrets gives them.
	keys  *seal.Keys
	masks *redact.Redactor
}

// Locate finds the home that environ describes.
func Locate(environ []string) (Home, error) {
	managed, err := managedDir()
	if err != nil {
		return Home{}, err
	}
	h := Home{Shell: envvars.Parse(environ), ManagedFile: filepath.Join(managed, "managed_config.toml")}
	h.policy = newRemotePolicy()
	h.UserDir = h.Shell.Get("HOME")
	if runtime.GOOS == "windows" {
		h.UserDir = h.Shell.Get("USERPROFILE")
	}
	h.Dir = filepath.Join(h.UserDir, ".deepagents")
	if dir := h.Shell.Get("DEEPAGENTS_HOME"); dir != "" {
		h.Dir = ExpandTilde(dir, h.UserDir)
	}
	// A relative home would let a repository's files pass for the person's own.
	if !filepath.IsAbs(h.Dir) {
		return Home{}, errors.New("cannot tell where your files are: set HOME, or DEEPAGENTS_HOME, to an absolute path")
	}
	return h, nil
}

// ExpandTilde replaces a leading ~ with the home directory userDir.
func ExpandTilde(path, userDir string) string {
	// On Windows people write ~\ too.
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(userDir, path[1:])
	}
	return path
}

// Abbreviate writes a path below the person's home directory with ~.
func (h Home) Abbreviate(path string) string {
	if len(h.UserDir) > 1 && textfile.Within(h.UserDir, path) {
		relative, _ := filepath.Rel(h.UserDir, path) // It cannot fail for a path that is within.
		return filepath.Join("~", relative)
	}
	return path
}

// MCPFile is the file that defines the person's own servers.
func (h Home) MCPFile() string { return filepath.Join(h.Dir, ".mcp.json") }

// SettingsFile is the person's config.toml.
func (h Home) SettingsFile() string { return filepath.Join(h.Dir, "config.toml") }

// EnvFile is the .env file, whose variables apply where the shell has not set them.
func (h Home) EnvFile() string { return filepath.Join(h.Dir, ".env") }

// TokenDir holds the logins that dcode can read too.
func (h Home) TokenDir() string { return filepath.Join(h.Dir, ".state", "mcp-tokens") }

// StatePath is a path in the folder that patchbay alone uses.
func (h Home) StatePath(elem ...string) string {
	return filepath.Join(h.Dir, ".state", "patchbay", filepath.Join(elem...))
}
