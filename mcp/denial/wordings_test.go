package denial

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestTheWordingsOfARefusedPath(t *testing.T) {
	one := func(use use, path string) []mention { return []mention{{path: path, use: use}} }
	moved := append(one(relinking, "/a/x"), one(relinking, "/b/y")...)
	for text, want := range map[string][]mention{
		"Error: EACCES: permission denied, open '/a/it's here'":           one(opening, "/a/it's here"),
		"EACCES: permission denied, scandir '/a'":                         one(reading, "/a"),
		"npm error Error: EACCES: permission denied, mkdir '/a/b'":        one(relinking, "/a/b"),
		"EACCES: permission denied, rename '/a/x' -> '/b/y'":              moved,
		"Error: spawn /a/tool EACCES":                                     one(reading, "/a/tool"),
		"PermissionError: [Errno 13] Permission denied: '/a/b c'":         one(opening, "/a/b c"),
		`[Errno 13] Permission denied: "/a/it's"`:                         one(opening, "/a/it's"),
		"[Errno 13] Permission denied: PosixPath('/a')":                   one(opening, "/a"),
		"[Errno 13] Permission denied: '/a/x' -> '/b/y'":                  moved,
		"python: can't open file '/a.py': [Errno 13] Permission denied":   one(reading, "/a.py"),
		"fatal: Unable to create '/a/.git/index.lock': Permission denied": one(relinking, "/a/.git/index.lock"),
		"warning: unable to access '/a/.gitconfig': Permission denied":    one(reading, "/a/.gitconfig"),
		"fatal: could not open '/a/x' for writing: Permission denied":     one(writing, "/a/x"),
		"error: cannot open '.git/FETCH_HEAD': Permission denied":         one(opening, ".git/FETCH_HEAD"),
		`error: open("x"): Permission denied`:                             one(opening, "x"),
		"  stderr: 'fatal: cannot change to '/a': Permission denied'":     one(reading, "/a"),
		"mkdir: cannot create directory ‘/a’: Permission denied":          one(relinking, "/a"),
		"failed to read from file `/a`: Permission denied (os error 13)":  one(reading, "/a"),
		"loading notes: open /a/b c: permission denied":                   one(opening, "/a/b c"),
		"mkdir /a/b: permission denied":                                   one(relinking, "/a/b"),
		"rename /a/x /b/y: permission denied":                             moved,
		"fork/exec /a/tool: permission denied":                            one(reading, "/a/tool"),
		"sh: 1: cannot create /a/x: Permission denied":                    one(writing, "/a/x"),
		"first\ncat: /a/x: Permission denied\nlast":                       one(opening, "/a/x"),

		"git@example.com: Permission denied (publickey).":      nil,
		"PermissionError: [Errno 13] Permission denied":        nil,
		"Error: connect EACCES 192.0.2.1:443":                  nil,
		"dial unix /a/socket: socket: permission denied":       nil,
		"ENOENT: no such file or directory, open '/a'":         nil,
		"Access denied - path outside allowed directories: /a": nil,
	} {
		t.Run(text, func(t *testing.T) { Equal(t, new(parser).mentions(text), want) })
	}
}

func TestAnEndlessLineIsNotSearched(t *testing.T) {
	line := "open /" + strings.Repeat("a", maxLineBytes) + ": permission denied"
	Equal(t, len(new(parser).mentions(line)), 0)
}
