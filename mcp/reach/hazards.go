package reach

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/settings"
	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/egress"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// maxFoldersSearched bounds the search for repositories and configs in a folder that may be written.
const maxFoldersSearched = 200

// Hazards returns a sentence for each grant that undoes confinement.
func Hazards(grants confine.Grants, home settings.Home, project string) []string {
	p := locate(home, project)
	var hazards []string
	add := func(what, reason string) {
		if reason != "" {
			hazards = append(hazards, fmt.Sprintf("%s undoes confinement: %s.", what, reason))
		}
	}
	for _, path := range grants.Read {
		add("Reading "+home.Abbreviate(path), p.readHazard(textfile.Resolve(path)))
	}
	for _, path := range grants.Write {
		add("Writing to "+home.Abbreviate(path), p.writeHazard(textfile.Resolve(path)))
	}
	if grants.Network {
		add("All of the network", "it can use the services on this machine, and send what it reads anywhere")
		return hazards
	}
	for _, host := range grants.Hosts {
		add("Reaching "+host, hostHazard(host))
	}
	return hazards
}

// readHazard returns why a real path should not be read, or "".
func (p places) readHazard(path string) string {
	if textfile.Within(path, p.userDir) {
		return "that is all of your home, with your keys"
	}
	for _, key := range p.keys {
		if textfile.Within(key, path) || (textfile.Within(path, key) && exists(key)) {
			return "credentials are kept in " + p.shown(key)
		}
	}
	return ""
}

// writeHazard returns why a real path should not be written, or "". What may be written may be read too.
func (p places) writeHazard(path string) string {
	if reason := p.readHazard(path); reason != "" {
		return reason
	}
	if place := p.decidesWhatRuns(path); place != "" {
		return p.shown(place) + " decides what runs with all your access"
	}
	for _, dir := range filepath.SplitList(p.home.Shell.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		dir = textfile.Resolve(dir)
		if textfile.Within(path, dir) || filepath.Dir(path) == dir {
			return p.shown(dir) + " is on your PATH"
		}
	}
	return ""
}

// decidesWhatRuns returns the config or start-up file that a real path is, is in, or holds. It is "" if there is none.
func (p places) decidesWhatRuns(path string) string {
	if config.DecidesWhatRuns(filepath.ToSlash(path)) {
		return path
	}
	names := append([]string{".git", ".envrc"}, config.RunFiles()...)
	// In the home, to create such a file is as good as to change it.
	inHome := placesIn(p.userDir, slices.Concat(strings.Fields(startupNames), config.RunFiles()))
	for _, place := range append(inHome, "/etc", "/usr", "/var/spool/cron") {
		if overlap(path, place) {
			return place
		}
	}
	if p.project != "" {
		for _, place := range placesIn(p.project, names) {
			isCreatable := textfile.Within(path, place) && !textfile.Within(path, p.project)
			if textfile.Within(place, path) || isCreatable || (textfile.Within(path, place) && exists(place)) {
				return place
			}
		}
	}
	return searchForConfig(path)
}

// searchForConfig looks through a folder, nearest first, for a repository or a config.
func searchForConfig(root string) string {
	queue := []string{root}
	for i := 0; i < len(queue) && textfile.IsFolder(queue[i]); i++ {
		children, _ := os.ReadDir(queue[i]) // The server could not list it either.
		for _, child := range children {
			path := filepath.Join(queue[i], child.Name())
			if mayBeConfig(child.Name()) && config.DecidesWhatRuns(filepath.ToSlash(path)) {
				return path
			}
			if child.IsDir() && len(queue) < maxFoldersSearched {
				queue = append(queue, path)
			}
		}
	}
	return ""
}

// mayBeConfig spares most files of a large folder the closer look.
func mayBeConfig(name string) bool {
	extensions := []string{".json", ".jsonc", ".toml", ".yaml"}
	return strings.HasPrefix(name, ".") || slices.Contains(extensions, filepath.Ext(name))
}

// hostHazard judges a host by its spelling. The proxy keeps a public name from leading to a local address.
func hostHazard(text string) string {
	host, err := egress.ParseHost(text)
	if err != nil || !host.IsLocal() {
		return ""
	}
	return "that is on this machine or its network, where a service may trust whoever connects"
}
