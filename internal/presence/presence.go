// Package presence records which clients are connected to a gateway, so that a panel in another process can show them.
//
// Each client has a record, ID.json, and a lock file, ID.lock, that its gateway holds. A record counts only while that
// lock is held. The system releases a lock however its process ends, so no process id has to be believed. Whoever
// comes across the files of a gateway that has died removes them.
package presence

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"patchbay/internal/settings"
	"patchbay/internal/sys/footprint"
	"patchbay/internal/text/textfile"
)

const (
	formatVersion = 1
	maxRecordSize = 1 << 20
	recordSuffix  = ".json"
	lockSuffix    = ".lock"
	// strayAge is the age from which a file that is not a record can no longer belong to a gateway that is starting.
	strayAge = time.Minute
)

// Client is one client of a gateway.
type Client struct {
	// Name is what the client calls itself.
	Name    string    `json:"name"`
	Project string    `json:"project"`
	Since   time.Time `json:"since"`
	// Processes are those of the local servers that run for it now.
	Processes []Process `json:"processes"`
}

// Process is the process of a local server.
type Process struct {
	Server string `json:"server"`
	// PID is 0 if the process is in another container or on another machine.
	PID    int  `json:"pid"`
	Shared bool `json:"shared,omitempty"`
}

// Equal reports whether nothing differs.
func (c Client) Equal(other Client) bool {
	isSame := c.Name == other.Name && c.Project == other.Project && c.Since.Equal(other.Since)
	return isSame && slices.Equal(c.Processes, other.Processes)
}

// record is the stored form of a Client.
type record struct {
	Version int `json:"version"`
	// Machine says where the process ids are valid, since containers and machines may share a home.
	Machine string `json:"machine"`
	Client  Client `json:"client"`
}

func thisMachine() string {
	// A machine with no name is told apart by its namespace alone.
	host, _ := os.Hostname()
	return host + " " + footprint.Namespace()
}

// Register is the folder of records.
type Register struct {
	dir string
}

// In returns the register of a home. It touches no file.
func In(home settings.Home) Register {
	return Register{dir: home.StatePath("clients")}
}

// Dir returns the folder, which changes when a client comes, goes or changes its processes.
func (r Register) Dir() string { return r.dir }

// Clients returns those that are connected, the earliest first. It leaves out a record that it cannot read.
func (r Register) Clients() []Client {
	var clients []Client
	for _, path := range r.sweep() {
		if client, ok := readRecord(path); ok {
			clients = append(clients, client)
		}
	}
	slices.SortStableFunc(clients, func(a, b Client) int {
		return cmp.Or(a.Since.Compare(b.Since), strings.Compare(a.Name, b.Name))
	})
	return clients
}

func readRecord(path string) (Client, bool) {
	raw, err := textfile.ReadBytes(path, maxRecordSize)
	if err != nil {
		return Client{}, false
	}
	var stored record
	if err := json.Unmarshal(raw, &stored); err != nil || stored.Version != formatVersion {
		return Client{}, false
	}
	if stored.Machine != thisMachine() {
		for i := range stored.Client.Processes {
			stored.Client.Processes[i].PID = 0
		}
	}
	return stored.Client, true
}

// sweep removes what dead gateways have left, and returns the paths of the records that count.
func (r Register) sweep() []string {
	// The folder does not exist until a client has connected.
	files, _ := os.ReadDir(r.dir)
	var live []string
	for _, file := range files {
		id, _, _ := strings.Cut(file.Name(), ".")
		isRecord := file.Name() == id+recordSuffix
		// A record is written only once its lock is held. A young lock file may be just about to be locked.
		if !isRecord && !isOld(file) {
			continue
		}
		path := filepath.Join(r.dir, file.Name())
		held, err := isHeld(r.path(id, lockSuffix))
		switch {
		case err != nil:
			// Nothing is known of this gateway, so it is neither shown nor removed.
		case !held:
			removeAll(path, r.path(id, lockSuffix))
		case isRecord:
			live = append(live, path)
		}
	}
	return live
}

func (r Register) path(id, suffix string) string { return filepath.Join(r.dir, id+suffix) }

func isOld(file fs.DirEntry) bool {
	info, err := file.Info()
	return err == nil && time.Since(info.ModTime()) > strayAge
}

// isHeld asks for a shared lock, so that two readers do not take each other for the gateway.
func isHeld(lockPath string) (bool, error) {
	lock := flock.New(lockPath, flock.SetFlag(os.O_RDONLY))
	isFree, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !isFree, errors.Join(err, lock.Close())
}

// removeAll leaves a file that it cannot remove to the next sweep.
func removeAll(paths ...string) {
	for _, path := range paths {
		_ = os.Remove(path)
	}
}
