//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"path/filepath"
	"strings"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/network"
)

// systemDevices are what every confined program writes as well.
const systemDevices = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom"

// networkPaths returns what name lookup and certificates need from outside the system's folders.
func networkPaths(env envvars.Map) []string {
	resolver, _ := resolve("/etc/resolv.conf")
	// A service replaces this file when the network changes, and a rule on the file would go with the old one.
	if folder := filepath.Dir(resolver); strings.HasPrefix(folder, "/run/") {
		resolver = folder
	}
	paths := []string{resolver}
	for _, name := range network.CertificateNames() {
		// Only the person's own value counts. An entry could name any file.
		if value := os.Getenv(name); value == env.Get(name) {
			paths = append(paths, filepath.SplitList(value)...)
		}
	}
	return paths
}
