//go:build linux && (amd64 || arm64)

package confine

import (
	"crypto/rand"
	_ "embed"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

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
	// Replacing a file makes some file systems write it out at once, which would slow every start.
	if !hasNodePreload(private) {
		if err := writeNodePreload(private); err != nil {
			return err
		}
	}
	path := filepath.Join(private.Name(), nodePreloadName)
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)
	env.Set("NODE_OPTIONS", strings.TrimSpace(`--require "`+escaped+`" `+env.Get("NODE_OPTIONS")))
	return nil
}

func hasNodePreload(private *os.Root) bool {
	// An earlier run may have left a pipe in its place.
	file, err := private.OpenFile(nodePreloadName, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, err := io.ReadAll(io.LimitReader(file, int64(len(nodePreload))+1))
	return err == nil && string(content) == nodePreload
}

func writeNodePreload(private *os.Root) error {
	// A new name cannot be a pipe that an earlier run left, and a running copy never sees half a file.
	draft := nodePreloadName + rand.Text()
	if err := private.WriteFile(draft, []byte(nodePreload), nodePreloadMode); err != nil {
		return err
	}
	if err := private.Rename(draft, nodePreloadName); err != nil {
		_ = private.Remove(draft)
		return err
	}
	return nil
}
