//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"path/filepath"

	"patchbay/internal/sys/envvars"
)

const privateMode = 0o700

// privateFolders maps each variable that names a place to write to its folder inside the private one.
func privateFolders() map[string]string {
	return map[string]string{
		"HOME":             ".",
		"TMPDIR":           "tmp",
		"TMP":              "tmp",
		"TEMP":             "tmp",
		"XDG_RUNTIME_DIR":  "run",
		"XDG_CACHE_HOME":   ".cache",
		"XDG_CONFIG_HOME":  ".config",
		"XDG_DATA_HOME":    ".local/share",
		"XDG_STATE_HOME":   ".local/state",
		"npm_config_cache": ".npm",
		"UV_CACHE_DIR":     ".cache/uv",
		"PIP_CACHE_DIR":    ".cache/pip",
	}
}

// preparePrivate makes the private folder, and points the variables at it.
func preparePrivate(private string, env envvars.Map) error {
	if err := os.MkdirAll(private, privateMode); err != nil {
		return err
	}
	// An earlier run may have left links in the folder, and a Root follows none that leads out.
	root, err := os.OpenRoot(private)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, folder := range privateFolders() {
		// A program that has put something else in a folder's place harms only itself, and may still mend that.
		_ = root.MkdirAll(folder, privateMode)
		env.Set(name, filepath.Join(private, folder))
	}
	// npm reads its variables in either case.
	delete(env, "NPM_CONFIG_CACHE")
	return preloadNode(root, env)
}
