package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"
)

// watchTargets returns the absolute paths to watch for each server. A request is PATH or SERVER=PATH.
func (w *Workspace) watchTargets(requests []string) (map[string][]string, error) {
	targets := map[string][]string{}
	for _, request := range requests {
		servers, path, err := w.watchTarget(request)
		if err != nil {
			return nil, fmt.Errorf("--watch %s: %w", request, err)
		}
		for _, name := range servers {
			targets[name] = append(targets[name], path)
		}
	}
	return targets, nil
}

func (w *Workspace) watchTarget(request string) (servers []string, path string, err error) {
	snapshot := w.Snapshot()
	name, rest, hasName := strings.Cut(request, "=")
	if _, err := os.Stat(request); err == nil || !hasName {
		path, err := existingPath(request)
		if err != nil {
			return nil, "", err
		}
		servers, err := w.serversRunFrom(snapshot, path)
		return servers, path, err
	}
	server, err := snapshot.Find(name)
	if err != nil {
		return nil, "", err
	}
	if server.Entry.Remote() {
		return nil, "", fmt.Errorf("%q is a remote server, which patchbay cannot restart", name)
	}
	path, err = existingPath(rest)
	return []string{name}, path, err
}

func existingPath(path string) (string, error) {
	_, err := os.Stat(path)
	if textfile.Missing(err) {
		return "", errors.New("there is no such file or folder")
	}
	if err != nil {
		return "", err
	}
	absolute, err := filepath.Abs(path)
	return textfile.Resolve(absolute), err
}

// serversRunFrom finds the servers whose source a path holds. Where there is one local server, it is that one.
func (w *Workspace) serversRunFrom(snapshot *Snapshot, path string) ([]string, error) {
	var local, matching []string
	for _, server := range snapshot.Servers {
		if server.Entry.Remote() || !server.Allowed && server.Review == nil {
			continue
		}
		local = append(local, server.Name)
		launch, err := w.Launch(server.Name)
		if err == nil && runsFrom(launch, path) {
			matching = append(matching, server.Name)
		}
	}
	switch {
	case len(matching) > 0:
		return matching, nil
	case len(local) == 1:
		return local, nil
	case len(local) == 0:
		return nil, errors.New("there is no local server to restart; give its command after --")
	default:
		const format = "it is not clear which server that belongs to; write --watch SERVER=PATH with one of %s"
		return nil, fmt.Errorf(format, strings.Join(local, ", "))
	}
}

// runsFrom reports whether a server's program lies in path, or path lies in the folder of its program.
func runsFrom(launch config.Launch, path string) bool {
	return slices.ContainsFunc(programPlaces(launch), func(place string) bool {
		return textfile.Within(path, place) || textfile.Within(packageOf(place), path)
	})
}

// programPlaces lists the files that a command names, and the folders that it is told to run in. Any other folder
// among its arguments is more likely what it serves than what it is made of.
func programPlaces(launch config.Launch) []string {
	var places []string
	if launch.Cwd != "" {
		places = append(places, textfile.Resolve(launch.Dir))
	}
	folderOptions := []string{"--directory", "--project", "--prefix", "--cwd", "-C", "run"}
	words := append([]string{launch.Command}, launch.Args...)
	for i, word := range words {
		if !filepath.IsAbs(word) {
			word = filepath.Join(launch.Dir, word)
		}
		info, err := os.Stat(word)
		namesFolder := i > 0 && slices.Contains(folderOptions, words[i-1])
		if err == nil && (!info.IsDir() || namesFolder) {
			places = append(places, textfile.Resolve(word))
		}
	}
	return places
}

// packageOf returns the folder that a program's source is likely to be in.
func packageOf(place string) string {
	if info, err := os.Stat(place); err == nil && info.IsDir() {
		return place
	}
	folder := filepath.Dir(place)
	if slices.Contains([]string{"dist", "build", "out"}, filepath.Base(folder)) {
		return filepath.Dir(folder)
	}
	return folder
}
