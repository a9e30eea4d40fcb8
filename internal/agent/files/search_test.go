package files_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"patchbay/internal/agent/files"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
)

const utf16File = "\xff\xfea\x00\r\x00\n\x00p\x00i\x00n\x00\r\x00\n\x00"

func TestGrepSearchesWhatCanBeSearched(t *testing.T) {
	filler := strings.Repeat("x", 1023) + "\n"
	for name, test := range map[string]struct{ content, want string }{
		"UTF-16":          {content: utf16File, want: "f:2: pin"},
		"a UTF-8 mark":    {content: "\xef\xbb\xbfpin", want: "f:1: pin"},
		"Latin-1":         {content: "gr\xfcn\npin", want: "f:2: pin"},
		"17 MiB":          {content: strings.Repeat(filler, 17<<10) + "pin", want: "f:17409: pin"},
		"a late zero":     {content: strings.Repeat(filler, 9) + "pin\x00", want: "f:10: pin\ufffd"},
		"one 17 MiB line": {content: strings.Repeat("x", 17<<20) + "pin", want: "f:1: …" + filler[:100] + "pin"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Project)
			f.Write(Project+"/f", test.content)
			Equal(t, f.run(`grep {"pattern":"pin","path":"f"}`), test.want)
			Equal(t, f.found(`grep {"pattern":"pin"}`), test.want)
		})
	}
}

func TestWhatIsSkippedIsSaid(t *testing.T) {
	denial := files.Rule{Operations: []files.Operation{files.Read}, Paths: []string{"secrets/**"}, Mode: files.Deny}
	f := newFixture(t, Project, denial)
	f.Write(Project+"/image", "\x89PNG\x00needle")
	f.Write(Project+"/web/node_modules/x.js", "needle")
	f.Write(Project+"/huge", strings.Repeat("text\n", 2000))
	Must(t, os.Truncate(f.Path(Project+"/huge"), 257<<20))
	const leftOut = "[Left out: files that are patchbay's own, or that a permission covers.]"
	const notEntered = "[Skipped (entered only when given as path): .git, web/node_modules]"
	for call, want := range map[string][]string{
		`grep {"pattern":"needle"}`: {
			"a.txt:1: needle",
			"[Skipped (may hold secrets): .env]",
			"[Skipped (over 256 MiB, searched only when given as path): huge]",
			"[Skipped (binary): image]",
			"[Skipped (link, followed only when given as path): dangling, out, to-env, to-secrets]",
			notEntered, leftOut,
		},
		`glob {"pattern":"**/*.js"}`: {
			"Nothing was found.", "[Skipped (link, followed only when given as path): to-secrets]", notEntered, leftOut,
		},
		`glob {"pattern":"web"}`: {
			"Nothing was found.", "[Skipped (a folder; end the pattern in /* for its files): web]", leftOut,
		},
		`glob {"pattern":"*.txt"}`:                 {"a.txt", leftOut},
		`ls {"path":"web"}`:                        {"node_modules/"},
		`grep {"pattern":"needle","path":"image"}`: {"image was not searched: it is binary"},
		`grep {"pattern":"needle","path":".env"}`:  {".env:1: needle"},
	} {
		Equal(t, f.run(call), strings.Join(want, "\n"))
	}
	Contains(t, f.run(`ls {}`), leftOut)
	f.expect(map[string]string{"grep .env": "protected"})
}

func TestLimitsAreSaid(t *testing.T) {
	f := newFixture(t, Project)
	f.Write(Project+"/many/lines", strings.Repeat("pin\n", 1001))
	for i := range 12 {
		f.Write(fmt.Sprintf("%s/many/%02d", Project, i), "\x00")
	}
	Contains(t, f.run(`grep {"pattern":"pin","path":"many"}`), "[Stopped at 1000;", "many/09 and 2 more]")
}

func TestWhatCannotBeReadIsSaid(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("modes do not bind root, nor anyone on Windows")
	}
	f := newFixture(t, Project)
	Must(t, os.Chmod(f.Path(Project+"/a.txt"), 0))
	Must(t, os.Mkdir(f.Path(Project+"/locked"), 0))
	Contains(t, f.run(`grep {"pattern":"needle"}`), "[Skipped (unreadable): a.txt, locked]")
	Contains(t, f.run(`glob {"pattern":"**"}`), "[Skipped (unreadable): locked]")
	Contains(t, f.run(`ls {"path":"locked"}`), "permission denied")
}

func TestALongLineIsNeverCutInsideASecret(t *testing.T) {
	f := newFixture(t, Project)
	f.Secrets = &redact.Redactor{}
	f.Secrets.Add("TOKEN", token)
	var lines strings.Builder
	for gap := range 450 {
		padding := strings.Repeat(" ", gap)
		fmt.Fprintf(&lines, "pin%s%s%500s\n", padding, token, ".")
		fmt.Fprintf(&lines, ".%500s%s%spin\n", "", token, padding)
	}
	f.Write(Project+"/f", lines.String())
	got := f.Secrets.String(f.run(`grep {"pattern":"pin","path":"f"}`))
	Equal(t, strings.Count(got, "pin"), 900)
	Lacks(t, got, token[:3], token[len(token)-3:])
}

func TestAnEditKeepsUTF16(t *testing.T) {
	f := newFixture(t, Project)
	f.Write(Project+"/f", utf16File)
	const call = `edit_file {"path":"f","old_string":"pin","new_string":"pen"}`
	Contains(t, f.inspect(call).Diff, "-pin", "+pen")
	f.run(call)
	Equal(t, f.Read(Project+"/f"), strings.Replace(utf16File, "i", "e", 1))
}
