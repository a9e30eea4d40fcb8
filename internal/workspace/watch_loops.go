package workspace

import (
	"crypto/sha256"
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
	// streak counts the changes in a row that came while the server was starting.
	streak int
}

// loopVerdict sorts the files of one burst. Those that were written again with the same content are in neither list.
type loopVerdict struct {
	edited, ignored []string
	delay           time.Duration
}

func (g *loopGuard) judge(files []string, isStarting bool) loopVerdict {
	if g.files == nil {
		g.files = map[string]fileHistory{}
	}
	var verdict loopVerdict
	shortestStreak := ignoreAfter
	for _, path := range files {
		old, isKnown := g.files[path]
		content, err := textfile.ReadBytes(path, maxDigested)
		now := fileHistory{digest: sha256.Sum256(content)}
		if isStarting && isKnown && err == nil && now.digest == old.digest {
			continue
		}
		if isStarting {
			now.streak = old.streak + 1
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
