package presence

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	"patchbay/internal/text/textfile"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

const (
	privateFile  = 0o600
	maxNameBytes = 100
)

// Entry is one client's place in the register.
type Entry struct {
	recordPath, lockPath string
	unlock               func()
}

// Enter makes a place for a client, which counts from its first Write until Leave or the end of the process.
func (r Register) Enter(ctx context.Context) (*Entry, error) {
	// Without this, the files of killed gateways would pile up for a person who never opens the panel.
	r.sweep()
	id := rand.Text()
	entry := &Entry{recordPath: r.path(id, recordSuffix), lockPath: r.path(id, lockSuffix)}
	unlock, err := textfile.Lock(ctx, entry.lockPath)
	if err != nil {
		return nil, err
	}
	entry.unlock = unlock
	return entry, nil
}

// Write replaces what the entry says.
func (e *Entry) Write(client Client) error {
	client.Name = strings.ToValidUTF8(client.Name[:min(len(client.Name), maxNameBytes)], "")
	raw, err := json.Marshal(record{Version: formatVersion, Machine: thisMachine(), Client: client})
	if err != nil {
		return err
	}
	return textfile.Replace(e.recordPath, raw, privateFile)
}

// Leave removes the entry.
func (e *Entry) Leave() {
	// Windows cannot remove a file that is open.
	e.unlock()
	removeAll(e.recordPath, e.lockPath)
}

// ProcessOf returns the process of a local server that runs. Any other server has none.
func ProcessOf(server *workspace.Server) (Process, bool) {
	if server.Status != mcp.OK || server.Info.PID == 0 {
		return Process{}, false
	}
	return Process{Server: server.Label(), PID: server.Info.PID, Shared: server.Entry.Sharing.On}, true
}

// ProcessesOf lists the processes of a snapshot's servers.
func ProcessesOf(snapshot *workspace.Snapshot) []Process {
	var processes []Process
	for _, server := range snapshot.Servers {
		if process, runs := ProcessOf(server); runs {
			processes = append(processes, process)
		}
	}
	return processes
}
