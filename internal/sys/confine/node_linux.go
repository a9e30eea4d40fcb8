//go:build linux && (amd64 || arm64)

package confine

import (
	"crypto/rand"
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"patchbay/internal/sys/envvars"
)

const (
	nodePreloadName = ".patchbay-preload.cjs"
	nodePreloadMode = 0o600
)

//go:embed node_preload.cjs
var nodePreload string

// preloadNode keeps process.memoryUsage() from throwing in a server that npx starts, which would end every server that
// uses Sentry's library. Landlock cannot give each child its own folder in /proc without giving it all the others.
func preloadNode(private *os.Root, env envvars.Map) error {
	// A new name cannot be a pipe that an earlier run left, and a running copy never sees half a file.
	draft := nodePreloadName + rand.Text()
	if err := private.WriteFile(draft, []byte(nodePreload), nodePreloadMode); err != nil {
		return err
	}
	if err := private.Rename(draft, nodePreloadName); err != nil {
		_ = private.Remove(draft)
		return err
	}
	path := filepath.Join(private.Name(), nodePreloadName)
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)
	env.Set("NODE_OPTIONS", strings.TrimSpace(`--require "`+escaped+`" `+env.Get("NODE_OPTIONS")))
	return nil
}
