package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/textfile"
)

const (
	defaultLines = 2000
	maxListed    = 1000
	maxLineShown = 400
)

func (s *session) readFile(ctx context.Context, at place, args arguments) (tools.Result, error) {
	data, err := at.volume.read(ctx, at.name)
	if err != nil {
		return tools.Result{}, err
	}
	text, err := textfile.Decode(data)
	if image, isImage := llm.NewImage(data); err != nil && isImage {
		return tools.Result{Text: at.names[0], Images: []llm.Image{image}}, nil
	} else if err != nil {
		return tools.Result{}, errors.New("it is neither UTF-8 text nor an image that can be shown")
	}
	lines := slices.Collect(strings.Lines(text))
	from := min(max(int(args["offset"].Int()), 0), len(lines))
	to := from + min(cmp.Or(max(int(args["limit"].Int()), 0), defaultLines), len(lines)-from)
	if text = strings.Join(lines[from:to], ""); to < len(lines) {
		text += fmt.Sprintf("[%d more lines; go on with offset %d]", len(lines)-to, to)
	}
	return tools.Result{Text: text}, nil
}

// listing gathers lines up to a limit.
type listing struct{ lines []string }

func (l *listing) add(line string) error {
	if len(l.lines) == maxListed {
		l.lines = append(l.lines, "[there are more; narrow the search]")
		return fs.SkipAll
	}
	l.lines = append(l.lines, line)
	return nil
}

func (l *listing) result(err error) (tools.Result, error) {
	return tools.Result{Text: cmp.Or(strings.Join(l.lines, "\n"), "Nothing was found.")}, err
}

// visible reports whether a listing may name a file. One that a rule asks about shows only if the call itself was asked about.
func (s *session) visible(top, at place) bool {
	effect := s.Guard.check(at, Read)
	return effect.Denied == "" && (effect.Interrupt == "" || s.Guard.check(top, Read).Interrupt != "")
}

func (s *session) list(ctx context.Context, top place, _ arguments) (tools.Result, error) {
	found := &listing{}
	return found.result(top.volume.walk(ctx, top.name, func(name string, isDir bool) (err error) {
		if s.visible(top, s.child(top, name)) {
			err = found.add(path.Base(name) + map[bool]string{true: "/"}[isDir])
		}
		if err == nil && isDir {
			return fs.SkipDir
		}
		return err
	}))
}

// startingAt moves the folders that begin the glob in an argument into "path", where they are located and ruled on.
func startingAt(key string, search tools.Tool) tools.Tool {
	split := func(raw string) string {
		base, rest := doublestar.SplitPattern(gjson.Get(raw, key).Str)
		if base == "." {
			return raw
		}
		if !path.IsAbs(base) && !filepath.IsAbs(base) {
			base = path.Join(gjson.Get(raw, "path").Str, base)
		}
		raw, _ = sjson.Set(raw, "path", base) // both are plain names
		raw, _ = sjson.Set(raw, key, "./"+rest)
		return raw
	}
	inspect, run := search.Inspect, search.Run
	search.Inspect = func(ctx context.Context, raw string) tools.Effect { return inspect(ctx, split(raw)) }
	search.Run = func(ctx context.Context, call tools.Call) tools.Result {
		call.Arguments = split(call.Arguments)
		return run(ctx, call)
	}
	return search
}

// search visits the files below top whose names match pattern.
func (s *session) search(ctx context.Context, top place, pattern string, visit func(place) error) error {
	if pattern = strings.TrimPrefix(pattern, "./"); !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a valid glob", pattern)
	}
	return top.volume.walk(ctx, top.name, func(name string, isDir bool) error {
		at := s.child(top, name)
		switch base := path.Base(name); {
		case isDir && (base == ".git" || base == "node_modules" || within(s.Guard.Hidden, strings.ToLower(at.real)) && !s.Guard.Sandboxed):
			return fs.SkipDir
		case isDir || !matchGlob(pattern, cmp.Or(below(top.name, name), base)) || !s.visible(top, at):
			return nil
		}
		return visit(at)
	})
}

func (s *session) glob(ctx context.Context, top place, args arguments) (tools.Result, error) {
	var found listing
	return found.result(s.search(ctx, top, args["pattern"].Str, func(at place) error { return found.add(at.names[0]) }))
}

func (s *session) grep(ctx context.Context, top place, args arguments) (tools.Result, error) {
	pattern, err := regexp.Compile("(?m)" + args["pattern"].Str)
	if err != nil {
		return tools.Result{}, err
	}
	names := cmp.Or(args["glob"].Str, "*")
	if !strings.Contains(names, "/") {
		names = "**/" + names
	}
	var found listing
	return found.result(s.search(ctx, top, names, func(at place) error {
		// A link is skipped unless it is the file that the call names: its target has a name, and rules, of its own.
		if s.Guard.check(at, Read).Protected != "" || at.real != "" && s.isLink(at.name) {
			return nil
		}
		data, err := at.volume.read(ctx, at.name)
		if err != nil || bytes.IndexByte(data, 0) >= 0 {
			return nil
		}
		number := 0
		for line := range bytes.Lines(data) {
			if number++; pattern.Match(bytes.TrimRight(line, "\r\n")) {
				if err := found.add(fmt.Sprintf("%s:%d: %.*s", at.names[0], number, maxLineShown, bytes.TrimSpace(line))); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

func (s *session) isLink(name string) bool {
	info, err := s.root.Lstat(name)
	return err != nil || !info.Mode().IsRegular()
}
