//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// resolve follows the symbolic links in an absolute path, which need not exist. It also returns where each link lies.
func resolve(path string) (string, []string) {
	var links []string
	resolved := "/"
	rest := strings.Split(path, "/")
	for len(rest) > 0 {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			resolved = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, links
}

// mayBePlanted reports whether a server or a repository could have made a link. Neither can make one that belongs to
// root, unless the person is root, and then only links such as /bin and /home are taken for the system's.
func mayBePlanted(link string) bool {
	if os.Geteuid() == 0 {
		return filepath.Dir(link) != "/"
	}
	info, err := os.Lstat(link)
	return err != nil || info.Sys().(*syscall.Stat_t).Uid != 0
}

// hiddenPaths returns where the hidden folders really are. It adds the links that lead there, which must not be
// replaced, and the files that their own links name, since people keep such files with their other dotfiles.
func hiddenPaths(folders []string) []string {
	var hidden []string
	for _, folder := range folders {
		resolved, links := resolve(folder)
		hidden = append(hidden, resolved)
		hidden = append(hidden, links...)
		// A folder that does not exist yet holds no links.
		entries, _ := os.ReadDir(resolved)
		for _, entry := range entries {
			if entry.Type() != os.ModeSymlink {
				continue
			}
			target, _ := resolve(filepath.Join(resolved, entry.Name()))
			if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() {
				hidden = append(hidden, target)
			}
		}
	}
	return hidden
}
