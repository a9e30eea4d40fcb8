package reach

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/text/textfile"
)

// keyNames are the places in a home where credentials are kept.
const keyNames = `
	.ssh .gnupg .aws .azure .kube .docker/config.json .netrc .git-credentials .npmrc .pypirc .pgpass .vault-token
	.cargo/credentials.toml .terraform.d/credentials.tfrc.json .password-store .pki .mozilla
	.config/gh .config/gcloud .config/op .config/git/credentials .config/google-chrome .config/chromium
	.local/share/keyrings .local/share/kwalletd .local/share/uv/credentials .cache/huggingface/token
	.claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .bash_history .zsh_history`

// startupNames are the places in a home from which a shell, a desktop or a common tool learns what to run.
const startupNames = `
	.profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d
	.zshenv .zprofile .zshrc .zlogin .oh-my-zsh .config/fish .xprofile .xinitrc
	.config/autostart .config/systemd .config/environment.d .local/share/systemd .local/share/applications
	.gitconfig .config/git .vimrc .vim .config/nvim .tmux.conf .config/Code/User .config/Claude`

// places knows where the person's own things really are, with their links followed.
type places struct {
	home settings.Home
	// userDir is the home directory, and ownDir is patchbay's folder.
	userDir, ownDir string
	// project is "" if there is none, or if it holds the home, since a server may not read such a project.
	project string
	keys    []string
}

func locate(home settings.Home, project string) places {
	p := places{home: home, userDir: textfile.Resolve(home.UserDir), ownDir: textfile.Resolve(home.Dir)}
	if project != "" {
		p.project = textfile.Resolve(project)
	}
	if textfile.Within(p.project, p.userDir) {
		p.project = ""
	}
	p.keys = placesIn(p.userDir, strings.Fields(keyNames))
	return p
}

// placesIn returns where the names lie in a folder. For one that is a link, it also returns where that leads.
func placesIn(dir string, names []string) []string {
	var paths []string
	for _, name := range names {
		path := filepath.Join(dir, name)
		paths = append(paths, path)
		if target := realPath(path); target != "" && target != path {
			paths = append(paths, target)
		}
	}
	return paths
}

// isPrivate reports whether to read a real path is to read keys, the home at large or patchbay's own folder.
func (p places) isPrivate(path string) bool {
	holdsOrIsIn := func(key string) bool { return overlap(path, key) }
	holdsHome := textfile.Within(path, p.userDir)
	return holdsHome || textfile.Within(p.ownDir, path) || slices.ContainsFunc(p.keys, holdsOrIsIn)
}

// shown spells a real path as the person would.
func (p places) shown(path string) string {
	return settings.Home{UserDir: p.userDir}.Abbreviate(path)
}

// configDir returns the folder of the person's settings.
func (p places) configDir() string { return p.shellDir("XDG_CONFIG_HOME", ".config") }

// shellDir returns the folder that a variable of the person's shell names, or else its usual place in the home.
func (p places) shellDir(variable, usual string) string {
	if dir := p.home.Shell.Get(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(p.userDir, usual)
}

func overlap(a, b string) bool { return textfile.Within(a, b) || textfile.Within(b, a) }

// realPath follows the links in a path. It returns "" if nothing is there.
func realPath(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || path == "" {
		return ""
	}
	return target
}

func exists(elements ...string) bool {
	_, err := os.Stat(filepath.Join(elements...))
	return err == nil
}

// matching lists the paths in a folder whose names start with a prefix. Unlike a glob, it takes any folder's name.
func matching(dir, prefix string) []string {
	var paths []string
	children, _ := os.ReadDir(dir) // A folder that cannot be listed has nothing to offer.
	for _, child := range children {
		if strings.HasPrefix(child.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, child.Name()))
		}
	}
	return paths
}

// outermost sorts paths, and drops each that another one covers.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !textfile.WithinAny(kept, path) {
			kept = append(kept, path)
		}
	}
	return kept
}
