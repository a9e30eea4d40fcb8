package files

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/text/expand"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// secretFilePattern finds envFile and privateKeyFile in any spelling, with a path or a list of them,
// and the --env-file that an entry passes to Docker or Node.
const secretFilePattern = `(?i)(?:env[-_]?files?|private_?key_?file)["']?\s*[:,]\s*(\[[^\]]*\]|"(?:[^"\\]|\\.)*")` +
	`|"--env-file=((?:[^"\\]|\\.)*")`

// SecretFiles lists the files of credentials that MCP configs name. It starts nothing, and opens none of them.
// It searches each config's text, since a file holds secrets no less when its entry is switched off, repeated,
// commented out or malformed. The paths may hold the values of variables, so they are never to be shown.
func SecretFiles(configs []config.File, home settings.Home, project string, env settings.Env) []string {
	pattern := regexp.MustCompile(secretFilePattern)
	var paths []string
	for _, file := range configs {
		origin := config.Place{Project: project, User: home.UserDir, Base: baseOf(file, home, project)}
		for _, written := range secretFilesNamedIn(file, pattern) {
			path := config.Spec{EnvFile: written, Place: origin}.EnvFilePath(env)
			if path == "" {
				continue
			}
			// Even to look at a path that a repository chose could send a variable, or a login, to a file server.
			nearby := textfile.Within(project, path) || textfile.Within(home.UserDir, path)
			mayBeRemote := expand.Names(written) != nil || filepath.VolumeName(path) != filepath.VolumeName(project)
			if file.Scope == config.Project && !nearby && mayBeRemote {
				continue
			}
			if !textfile.IsFolder(path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// baseOf returns the folder at which a config's relative paths start.
func baseOf(file config.File, home settings.Home, project string) string {
	switch file.Scope {
	case config.User:
		return home.UserDir
	case config.Connector:
		connectors := filepath.Dir(file.Path)
		return filepath.Dir(connectors)
	}
	return project
}

// secretFilesNamedIn returns the paths as a config spells them. It also reads the entries that were loaded from the
// config, since those stay in use after a save that empties the file.
func secretFilesNamedIn(file config.File, pattern *regexp.Regexp) []string {
	var written []string
	for _, loaded := range file.Entries {
		written = append(written, loaded.EnvFile, loaded.OAuth.PrivateKeyFile)
	}
	text, _ := textfile.Read(file.Path) // The workspace reports a config that cannot be read.
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		value := match[1]
		if value == "" {
			// The match is --env-file=PATH, whose group lacks the opening quote of a JSON string.
			value = `"` + match[2]
		}
		for _, path := range gjson.Parse(value).Array() {
			written = append(written, path.Str)
		}
	}
	return slices.DeleteFunc(written, func(path string) bool { return path == "" })
}
