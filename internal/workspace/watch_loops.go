package workspace

import (
	"crypto/sha256"
	"os"
	"time"

	"patchbay/internal/text/textfile"
)

const (
	// startGrace is how long after it has connected or failed a server still counts as starting.
	startGrace = time.Second
	// A file that has changed during suspectAfter starts in a row delays the next by suspectDelay. A person who saves
	// often is unlikely to keep in step with that, so after ignoreAfter starts the file is taken for the server's own.
	suspectAfter = 3
	ignoreAfter  = 6
	suspectDelay = 2500 * time.Millisecond
	// maxDigested bounds what is read of a file. Larger ones count as changed each time.
	maxDigested = 64 << 20
)

// loopGuard keeps a server that writes source files as it starts, as a build step does, from restarting for ever.
type loopGuard struct {
	files map[string]fileHistory
}

type fileHistory struct {
	digest [sha256.Size]byte
	// streak counts the starts in a row during which the file changed, and start is the number of the last of them.
	streak, start int
}

// startState is where a server stands when its source changes.
type startState struct {
	// number counts the restarts that changes have caused.
	number     int
	isStarting bool
	// settled is when the server last connected or failed.
	settled time.Time
}

// mayHaveWritten goes by the file's time too, since the news of a change may come long after it.
func (s startState) mayHaveWritten(path string) bool {
	info, err := os.Stat(path)
	return s.isStarting || err == nil && info.ModTime().Before(s.settled)
}

// loopVerdict sorts the files of one burst. Those that were written again with the same content are in neither list.
type loopVerdict struct {
	edited, ignored []string
	delay           time.Duration
}

func (g *loopGuard) judge(files []string, start startState) loopVerdict {
	if g.files == nil {
		g.files = map[string]fileHistory{}
	}
	var verdict loopVerdict
	shortestStreak := ignoreAfter
	for _, path := range files {
		old, isKnown := g.files[path]
		content, err := textfile.ReadBytes(path, maxDigested)
		now := fileHistory{digest: sha256.Sum256(content), start: start.number}
		isSame := isKnown && err == nil && now.digest == old.digest
		if isSame && start.mayHaveWritten(path) {
			continue
		}
		if start.isStarting {
			now.streak = old.streak
			// A person may save many times during one slow start.
			if !isKnown || old.start != start.number {
				now.streak++
			}
		}
		g.files[path] = now
		if now.streak >= ignoreAfter {
			verdict.ignored = append(verdict.ignored, path)
			continue
		}
		verdict.edited = append(verdict.edited, path)
		shortestStreak = min(shortestStreak, now.streak)
	}
	if len(verdict.edited) > 0 && shortestStreak >= suspectAfter {
		verdict.delay = suspectDelay
	}
	return verdict
}
