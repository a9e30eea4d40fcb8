// Package folder reads the folder in which a team describes an agent.
//
// Load reads agent.toml, instructions.md, connectors/ and sandbox/, and reports each fault with its file and line.
// Advice, Servable and Obstacles then say whether the agent is ready to go live, and a Runner runs its programs.
package folder

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/agent"
	"patchbay/internal/agent/files"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/config"

	"github.com/pelletier/go-toml/v2"
)

const manifestName = "agent.toml"

// These are the longest times that a folder may set.
const (
	maxCommandSeconds = 24 * 60 * 60
	maxIdleSeconds    = 365 * maxCommandSeconds
)

// Folder is an agent's definition, read once and checked.
type Folder struct {
	manifest
	Dir          string
	Instructions string
	Interrupts   []agent.Interrupt
	Connectors   []config.File
	// Sandbox is nil if the folder has none.
	Sandbox *sandbox.Config
}

// manifest is agent.toml.
type manifest struct {
	// ID names the agent's threads and memory. It is the folder's path unless the file says otherwise.
	ID       string `toml:"id"`
	Model    string `toml:"model"`
	SharedOK bool   `toml:"shared_between_users"`
	Tools    []Tool `toml:"tools"`
	// InterruptOn has no fixed type, since each value is true, false or a table. Load turns it into Interrupts.
	InterruptOn map[string]any      `toml:"interrupt_on"`
	Permissions []files.Rule        `toml:"permissions"`
	Middleware  []middleware.Config `toml:"middleware"`
	// Memory is nil if the agent has none.
	Memory   *memoryConfig `toml:"memory"`
	Identity Identity      `toml:"identity"`
	Limits   Limits        `toml:"limits"`
}

// memoryConfig is the [memory] table.
type memoryConfig struct {
	Scope    string `toml:"scope"`
	SharedOK bool   `toml:"shared_between_users"`
}

// Load reads a folder, and reports every fault that it finds, each with its line.
func Load(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: textfile.Resolve(dir)}
	if info, err := os.Stat(f.Dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the folder that holds agent.toml", dir)
	}
	path := filepath.Join(f.Dir, manifestName)
	if _, err := os.Stat(path); err != nil {
		const advice = "`patchbay agent init DIR` writes one"
		return nil, fmt.Errorf("%s is not an agent folder: it has no agent.toml. %s", dir, advice)
	}
	file, err := decode(path, &f.manifest)
	if err != nil {
		return nil, err
	}
	f.ID = cmp.Or(f.ID, f.Dir)
	f.Identity.fillDefaults()
	f.checkManifest(file)

	instructionsErr := f.readInstructions()
	connectorsErr := f.readConnectors()
	sandboxErr := f.readSandbox()
	if err := errors.Join(file.err(), instructionsErr, connectorsErr, sandboxErr); err != nil {
		return nil, err
	}
	return f, nil
}

// ID returns what Load would call the agent, even if its folder is gone or has faults.
func ID(dir string) string {
	dir, _ = filepath.Abs(dir) // This fails only when there is no working directory.
	var read manifest
	_, _ = decode(filepath.Join(dir, manifestName), &read) // Other faults in the file do not matter here.
	return cmp.Or(read.ID, textfile.Resolve(dir))
}

// checkManifest records the faults of agent.toml in file. On the way it reads the tools' schemas and Interrupts.
func (f *Folder) checkManifest(file *source) {
	if f.Model != "" && !strings.Contains(f.Model, ":") {
		file.table("").fault("model", "model must be provider:model, such as anthropic:claude-sonnet-5")
	}
	if f.Memory != nil && f.Memory.Scope != "agent" {
		file.table("memory").fault("scope", `[memory] needs scope = "agent"; leave the table out for no memory`)
	}
	f.checkTools(file)
	f.readInterrupts(file.table("interrupt_on"))
	f.checkPermissions(file)
	f.checkMiddleware(file)
	f.Identity.check(file.table("identity"))
	f.Limits.check(file.table("limits"))
}

func (f *Folder) checkMiddleware(file *source) {
	// All types of middleware share one struct, so only a second reading shows which keys were written.
	var written struct {
		Middleware []map[string]any `toml:"middleware"`
	}
	_ = toml.Unmarshal([]byte(file.text), &written) // The same text has just been decoded.
	for i, entry := range f.Middleware {
		at := file.arrayTable("middleware", i)
		known := entry.Keys()
		for key := range written.Middleware[i] {
			if known != nil && !slices.Contains(known, key) {
				// The first known key is "type" itself.
				at.fault(key, "unknown key %q; %s takes %s", key, entry.Type, strings.Join(known[1:], ", "))
			}
		}
		if _, err := entry.Build(middleware.Host{}); err != nil {
			at.fault("", "this middleware %v", err)
		}
		at.checkSeconds("timeout", entry.Timeout, maxCommandSeconds)
	}
}

func (f *Folder) readInstructions() error {
	var err error
	f.Instructions, err = readOptional(filepath.Join(f.Dir, "instructions.md"))
	return err
}
