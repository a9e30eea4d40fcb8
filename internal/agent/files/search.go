package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"patchbay/internal/agent/tools"
	"patchbay/internal/text/textfile"
)

// withGlobBaseAsPath wraps a search whose argument key is a glob. It moves the folders that begin the glob into the
// argument "path", so that they are located and ruled on like any other path.
func withGlobBaseAsPath(key string, inner tools.Tool) tools.Tool {
	wrapped := inner
	wrapped.Inspect = func(ctx context.Context, rawArguments string) tools.Effect {
		return inner.Inspect(ctx, moveGlobBase(rawArguments, key))
	}
	wrapped.Run = func(ctx context.Context, call tools.Call) tools.Result {
		call.Arguments = moveGlobBase(call.Arguments, key)
		return inner.Run(ctx, call)
	}
	return wrapped
}

func moveGlobBase(rawArguments, key string) string {
	base, rest := doublestar.SplitPattern(gjson.Get(rawArguments, key).Str)
	if base == "." {
		return rawArguments
	}
	if !path.IsAbs(base) && !filepath.IsAbs(base) {
		base = path.Join(gjson.Get(rawArguments, "path").Str, base)
	}
	// Both keys are plain names, so setting them cannot fail.
	moved, _ := sjson.Set(rawArguments, "path", base)
	moved, _ = sjson.Set(moved, key, "./"+rest)
	return moved
}

// search is one walk, for ls, glob or grep.
type search struct {
	*session
	listing
	top place
	// approved means that a rule asks about top, and so a person has approved the call.
	approved bool
	ignored  *ignorer
}

func (s *session) searchFrom(top place) *search {
	approved := s.guard.applyRules(top, Read).Interrupt != ""
	return &search{session: s, top: top, approved: approved}
}

// permitted reports whether the rules let the search name a file.
func (s *search) permitted(at place) bool {
	effect := s.guard.applyRules(at, Read)
	return effect.Denied == "" && (effect.Interrupt == "" || s.approved)
}

func (s *session) list(ctx context.Context, top place, _ arguments) (tools.Result, error) {
	found := s.searchFrom(top)
	err := top.volume.walk(ctx, top.name, found.listEntry)
	return found.result(), err
}

// listEntry adds one line of ls, and enters no folder.
func (s *search) listEntry(met entry) error {
	at := s.child(s.top, met.name)
	line := path.Base(met.name)
	if met.kind.IsDir() {
		line += "/"
	}
	if !s.permitted(at) || s.guard.isHidden(at) {
		s.withheld = true
	} else if err := s.add(line); err != nil {
		return err
	}
	if met.kind.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func (s *session) glob(ctx context.Context, top place, args arguments) (tools.Result, error) {
	found := s.searchFrom(top)
	err := found.walkFiles(ctx, args["pattern"].Str, func(at place, _ entry) error { return found.add(at.shown()) })
	return found.result(), err
}

// walkFiles visits the files below top whose names match pattern, and notes what it passes over.
func (s *search) walkFiles(ctx context.Context, pattern string, visit func(place, entry) error) error {
	pattern = strings.TrimPrefix(pattern, "./")
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a valid glob", pattern)
	}
	s.ignored = s.ignorerFor(ctx, s.top)
	return s.top.volume.walk(ctx, s.top.name, func(met entry) error { return s.meet(ctx, met, pattern, visit) })
}

// meet decides what walkFiles does with one entry.
func (s *search) meet(ctx context.Context, met entry, pattern string, visit func(place, entry) error) error {
	at := s.child(s.top, met.name)
	// When top is itself a file, the pattern is matched against its last name.
	relative := cmp.Or(below(s.top.name, met.name), path.Base(met.name))
	permitted := s.permitted(at)
	if !permitted {
		// This is noted whatever the pattern, or patterns could spell out a name that may not be known.
		s.withheld = true
	}
	if met.kind.IsDir() {
		// A small model gives a folder as the pattern, and would be left to think that it is empty.
		if pattern == relative && permitted && !s.guard.isHidden(at) {
			s.skip(skipFolder, at)
		}
		if !reachesBelow(pattern, relative) {
			return fs.SkipDir
		}
		return s.enter(ctx, at, met, permitted)
	}
	if !permitted {
		return nil
	}
	if linksToFolder(at, met) && reachesBelow(pattern, relative) {
		s.skip(skipLink, at)
	}
	if !matchGlob(pattern, relative) {
		return nil
	}
	if s.guard.isHidden(at) {
		s.withheld = true
		return nil
	}
	named := met.name == s.top.name || path.Base(pattern) == path.Base(met.name)
	if !named && s.ignored.ignores(ctx, met.name, false) {
		s.skip(skipIgnored, at)
		return nil
	}
	return visit(at, met)
}

// enter returns fs.SkipDir for a folder that is passed over. A folder that the rules deny is entered,
// since an earlier rule may allow a file in it.
func (s *search) enter(ctx context.Context, at place, met entry, permitted bool) error {
	var why skipReason
	switch {
	case s.guard.isHidden(at):
		s.withheld = true
		return fs.SkipDir
	case met.unlisted:
		why = skipUnreadable
	case isBulkFolder(path.Base(met.name)):
		why = skipBulk
	case s.ignored.ignores(ctx, met.name, true):
		why = skipIgnored
	default:
		return nil
	}
	if permitted {
		s.skip(why, at)
	}
	return fs.SkipDir
}

// reachesBelow is false only if pattern is too short to match anything in the folder.
func reachesBelow(pattern, folder string) bool {
	return strings.Contains(pattern, "**") || strings.Count(pattern, "/") > strings.Count(folder, "/")
}

func linksToFolder(at place, met entry) bool {
	return met.kind&fs.ModeSymlink != 0 && textfile.IsFolder(at.diskPath)
}
