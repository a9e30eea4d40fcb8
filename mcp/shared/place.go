package shared

import (
	"fmt"
	"os"
	"path/filepath"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/textfile"
)

// Command is the hidden subcommand that runs the holder.
const Command = "hold-shared-servers"

const (
	// maxSocketPath is the longest path of a socket on macOS. Linux takes a little more.
	maxSocketPath = 103
	// homeDigestLength is how much of a digest tells homes apart in the name of a socket.
	homeDigestLength = 32
)

// place is where the holder of one home keeps its files.
type place struct {
	dir    string
	socket string
}

// placeOf depends on nothing but the home. TMPDIR and XDG_RUNTIME_DIR differ between a shell and an editor, and each
// would then get a holder of its own.
func placeOf(home settings.Home) place {
	home.Dir = textfile.Resolve(home.Dir)
	dir := home.StatePath("shared")
	socket := filepath.Join(dir, "socket")
	if len(socket) > maxSocketPath {
		socket = fmt.Sprintf("%s/%.*s", SpareSocketDir(), homeDigestLength, jsontext.Digest(dir))
	}
	return place{dir: dir, socket: socket}
}

// SpareSocketDir holds the sockets of the homes whose own path is too long for one.
func SpareSocketDir() string { return fmt.Sprintf("/tmp/patchbay-%d", os.Geteuid()) }

// startLock is locked by the one caller that is starting a holder.
func (p place) startLock() string { return filepath.Join(p.dir, "start.lock") }

// holderLock is locked by the holder for as long as it lives.
func (p place) holderLock() string { return filepath.Join(p.dir, "holder.lock") }

// errorFile is the holder's stderr.
func (p place) errorFile() string { return filepath.Join(p.dir, "errors.log") }
