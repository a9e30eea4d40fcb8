// Package plugins finds the plugins that the person has enabled in dcode, and the files that define their servers.
//
// dcode installs and updates plugins. This package only reads its records.
package plugins

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
)

// These are the newest versions of dcode's two records that this package understands.
const (
	enabledVersion   = 1
	installedVersion = 2
)

const storageVariable = "DEEPAGENTS_CODE_PLUGIN_CACHE_DIR"

// Plugin is one plugin that is installed and enabled.
type Plugin struct {
	// ID has the form name@marketplace.
	ID   string
	Root string
	// Data is the folder for what the plugin keeps across updates.
	Data string
	// ServerFiles define its servers, lowest first.
	ServerFiles []string
	// Manifest may define servers too, which win over those. It is "" if the plugin has none.
	Manifest string
}

// Fault is a file that keeps one plugin, or all of them, from loading.
type Fault struct {
	Path string
	Err  error
}

func enabledFile(home settings.Home) string {
	return filepath.Join(home.Dir, ".state", "plugin_state.json")
}

func installedFile(home settings.Home) string {
	return filepath.Join(home.Dir, ".state", "installed_plugins.json")
}

// StateFiles lists the files that change when a plugin is installed, updated, enabled or disabled.
func StateFiles(home settings.Home) []string { return []string{enabledFile(home), installedFile(home)} }

// Enabled lists the plugins in the order of their ids. One that is enabled and not installed is left out.
func Enabled(home settings.Home) ([]Plugin, []Fault) {
	enabled, err := readRecord(enabledFile(home), "enabledPlugins", enabledVersion)
	if err != nil {
		return nil, []Fault{{Path: enabledFile(home), Err: err}}
	}
	maps.DeleteFunc(enabled, func(_ string, state gjson.Result) bool { return state.Type != gjson.True })
	if len(enabled) == 0 {
		return nil, nil
	}
	installed, err := readRecord(installedFile(home), "plugins", installedVersion)
	if err != nil {
		return nil, []Fault{{Path: installedFile(home), Err: err}}
	}
	storage := storageDir(home)
	var found []Plugin
	var faults []Fault
	for _, id := range slices.Sorted(maps.Keys(enabled)) {
		plugin := Plugin{ID: id, Root: installPath(installed[id]), Data: filepath.Join(storage, "data", folderName(id))}
		// A relative path would let a repository's files pass for the plugin's.
		if plugin.Name() == "" || !filepath.IsAbs(plugin.Root) {
			continue
		}
		if err := plugin.findServerFiles(); err != nil {
			err = fmt.Errorf("the plugin %s is not loaded: %w. Try `dcode plugin reinstall %[1]s`", id, err)
			faults = append(faults, Fault{Path: plugin.Manifest, Err: err})
			continue
		}
		found = append(found, plugin)
	}
	return found, faults
}

// readRecord returns the members of the object that one of dcode's records has under key.
func readRecord(path, key string, newestVersion int64) (map[string]gjson.Result, error) {
	record, err := readObject(path)
	if textfile.Missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("no plugin is loaded: %w. See `dcode plugin list`", err)
	}
	if record["version"].Int() > newestVersion {
		return nil, fmt.Errorf("no plugin is loaded: a newer dcode wrote %s. Upgrade patchbay", path)
	}
	return jsontext.Fields(record[key]), nil
}

func readObject(path string) (map[string]gjson.Result, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if !jsontext.Valid(text) || !gjson.Parse(text).IsObject() {
		return nil, fmt.Errorf("%s is not a JSON object", path)
	}
	return jsontext.Fields(gjson.Parse(text)), nil
}

// installPath returns the first folder that a list of installations names, or "".
func installPath(installations gjson.Result) string {
	for _, installation := range jsontext.Elements(installations) {
		if path := cmp.Or(installation.Get("installPath").Str, installation.Get("install_path").Str); path != "" {
			return path
		}
	}
	return ""
}

func storageDir(home settings.Home) string {
	dir := settings.ExpandTilde(home.ReadEnv().Get(storageVariable), home.UserDir)
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(home.Dir, "plugins")
}

// Name returns the part of the id before the marketplace, or "" if the id has another form.
func (p Plugin) Name() string {
	at := strings.LastIndex(p.ID, "@")
	if at < 0 || at == len(p.ID)-1 {
		return ""
	}
	return p.ID[:at]
}

func (p *Plugin) findServerFiles() error {
	p.addServerFile("./.mcp.json")
	for _, dir := range []string{".", ".claude-plugin", ".codex-plugin"} {
		if path := filepath.Join(p.Root, dir, "plugin.json"); textfile.IsFile(path) {
			p.Manifest = path
			return p.readManifest()
		}
	}
	return nil
}

func (p *Plugin) readManifest() error {
	manifest, err := readObject(p.Manifest)
	if err != nil {
		return err
	}
	// In place of a name that is missing or has a space, dcode takes the one in the id.
	name := manifest["name"].Str
	if name != "" && !strings.ContainsAny(name, " \t\r\n") && name != p.Name() {
		return fmt.Errorf("%s names another plugin, %q", p.Manifest, name)
	}
	for _, declared := range manifest["mcpServers"].Array() {
		p.addServerFile(declared.Str)
	}
	return nil
}

// addServerFile takes a path only if it starts with "./" and leads to a file inside the plugin.
// Like dcode, it leaves out bundles, which are archives.
func (p *Plugin) addServerFile(declared string) {
	climbs := slices.Contains(strings.Split(filepath.ToSlash(declared), "/"), "..")
	isBundle := slices.Contains([]string{".mcpb", ".dxt"}, filepath.Ext(declared))
	if !strings.HasPrefix(declared, "./") || climbs || isBundle {
		return
	}
	path := textfile.Resolve(filepath.Join(p.Root, declared))
	isOwnFile := textfile.Within(textfile.Resolve(p.Root), path) && textfile.IsFile(path)
	if isOwnFile && !slices.Contains(p.ServerFiles, path) {
		p.ServerFiles = append(p.ServerFiles, path)
	}
}
