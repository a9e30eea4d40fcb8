//go:build unix

package denial_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/egress"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp/config"
	"patchbay/mcp/denial"
	"patchbay/mcp/journal"
)

// scene is a confined server's journal, and the folder that its errors are about.
type scene struct {
	*journal.Journal
	root   string
	policy confine.Policy
}

func newScene(t testing.TB) scene {
	root, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	for _, folder := range []string{"notes", "project", "granted", "state/private", "odd\u202ename"} {
		Must(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
		Must(t, os.WriteFile(filepath.Join(root, folder, "a"), nil, 0o600))
	}
	Must(t, os.Symlink(root+"/notes/a", root+"/granted/link"))
	Must(t, os.Symlink(root+"/state", root+"/notes/link"))
	s := scene{Journal: journal.New("s", &redact.Redactor{}, func() {}), root: root}
	s.policy = confine.Policy{
		Grants:   confine.Grants{Write: []string{root + "/granted"}, Hosts: []string{"granted.example"}},
		Readable: []string{root + "/project"},
		Private:  root + "/state/private",
		Hidden:   []string{root + "/state"},
	}
	s.RunsUnder(&s.policy)
	return s
}

// complain writes to stderr, with the scene's folder in place of each "@".
func (s scene) complain(text string) {
	s.Print(journal.Stderr, strings.ReplaceAll(text, "@", s.root))
}

func (s scene) offers(evidence denial.Evidence) string {
	evidence.Complaints = s.Complaints()
	evidence.Dir = s.root + "/project"
	var offers []string
	for _, refusal := range denial.Find(evidence) {
		offers = append(offers, refusal.Grant.Verb()+" "+strings.ReplaceAll(refusal.Grant.Target, s.root, "@"))
	}
	return strings.Join(offers, ", ")
}

func TestARunnerThatIsOfflineIsOfferedItsRegistry(t *testing.T) {
	s := newScene(t)
	s.policy.Grants.Hosts = nil
	s.RunsUnder(&s.policy)
	home := NewWorld(t).Home()
	home.Shell.Set("npm_config_registry", "https://npm.example")
	home.Shell.Set("UV_DEFAULT_INDEX", "https://py.example/simple")
	tests := []struct{ command, reason, want string }{
		{command: "npx", reason: "exit 1\nnpm error code ENOTCACHED", want: "reach npm.example"},
		{command: "uvx", reason: "unavailable because the network was disabled", want: "reach py.example"},
		{command: "npx", reason: "exit 1: Error: no key"},
		{command: "node", reason: "ENOTCACHED"},
	}
	for _, test := range tests {
		entry := config.Entry{Spec: config.Spec{Command: test.command}}
		Equal(t, s.offers(denial.Evidence{Entry: entry, Home: home, Reason: test.reason}), test.want)
	}
}

func TestWhatIsOfferedForARefusedPath(t *testing.T) {
	for call, want := range map[string]string{
		"open '@/notes/a'":                    "read @/notes/a",
		"scandir '@/notes'":                   "read @/notes",
		"open '@/notes/new'":                  "write @/notes",
		"mkdir '@/notes/x/y/z'":               "write @/notes",
		"unlink '@/notes/a'":                  "write @/notes",
		"rename '@/granted/a' -> '@/notes/b'": "write @/notes",
		"open 'a'":                            "write @/project/a",
		"open '@/granted/link'":               "read @/notes/a",
		"open '@/granted/../notes/a'":         "read @/notes/a",
		"open '@/granted/a'":                  "",
		"scandir '@/project'":                 "",
		"open '@/state/private/a'":            "",
		"scandir '@/state'":                   "",
		"scandir '@/notes/link'":              "",
		"open '@/no/such/folder'":             "",
		"scandir '/opt'":                      "",
		"scandir '/'":                         "",
		"open '/proc/self/environ'":           "",
		"open '/dev/null'":                    "",
		"open '@/odd\u202ename/a'":            "",
	} {
		t.Run(call, func(t *testing.T) {
			s := newScene(t)
			s.complain("EACCES: permission denied, " + call)
			Equal(t, s.offers(denial.Evidence{}), want)
		})
	}
}

func TestAPathIsFoundInAnErrorButNotInAResult(t *testing.T) {
	for name, test := range map[string]struct{ body, failure, want string }{
		"an error result": {body: `{"content":[{"type":"text","text":TEXT}],"isError":true}`, want: "read @/notes"},
		"an error":        {body: `{"code":-32603,"message":TEXT}`, failure: "it failed", want: "read @/notes"},
		"a file's text":   {body: `{"content":[{"type":"text","text":TEXT}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			text := jsontext.Quote("Traceback:\n[Errno 13] Permission denied: '" + s.root + "/notes'")
			reply := journal.Reply{Body: strings.Replace(test.body, "TEXT", text, 1), Failure: test.failure}
			s.Record(journal.Message{Method: "tools/call"}).Finish(reply)
			Equal(t, s.offers(denial.Evidence{}), test.want)
		})
	}
}

func TestAPathIsFoundInTheReasonForNotStarting(t *testing.T) {
	s := newScene(t)
	reason := "it exited\nopen " + s.root + "/notes/a: permission denied"
	Equal(t, s.offers(denial.Evidence{Reason: reason}), "read @/notes/a")
}

func TestOnlyTheProxyCanReportAHost(t *testing.T) {
	s := newScene(t)
	const report = "refused it: no permission. To grant it: patchbay mcp confine s --add --host "
	s.Print(journal.Stderr, report+"forged.example")
	s.Print(egress.LogSource, report+"granted.example")
	s.Print(egress.LogSource, report+"api.example")
	s.complain("open @/notes/a: permission denied")
	Equal(t, s.offers(denial.Evidence{}), "read @/notes/a, reach api.example")
	Equal(t, s.offers(denial.Evidence{Since: time.Now().Add(time.Hour)}), "reach api.example")
}

func TestComplaintsOutlastARestartAndAFloodButNotNewGrants(t *testing.T) {
	s := newScene(t)
	s.complain("open @/notes/a: permission denied")
	for range 10_000 {
		s.complain("nothing is wrong")
	}
	s.RunsUnder(&s.policy)
	Equal(t, s.offers(denial.Evidence{}), "read @/notes/a")

	// The old complaint would now read as one of writing.
	wider := s.policy
	wider.Grants.Read = []string{s.root + "/notes/a"}
	s.RunsUnder(&wider)
	Equal(t, s.offers(denial.Evidence{}), "")

	s.RunsUnder(nil)
	s.complain("open @/notes/a: permission denied")
	Equal(t, s.Complaints().Lines.Len, 0)
}

func BenchmarkFindInAFloodOfComplaints(b *testing.B) {
	s := newScene(b)
	for range 10_000 {
		s.complain("cat: @/state/private/a: Permission denied")
	}
	for b.Loop() {
		s.offers(denial.Evidence{})
	}
}

func TestErrorsThatTellOfNoNetwork(t *testing.T) {
	for text, want := range map[string]bool{
		"TypeError: fetch failed":                                         true,
		"getaddrinfo EAI_AGAIN a.invalid":                                 true,
		"connect EPERM 127.0.0.1:3000 - Local (undefined:undefined)":      true,
		"<urlopen error [Errno -3] Temporary failure in name resolution>": true,
		"<urlopen error [Errno 1] Operation not permitted>":               true,
		"httpx.ConnectError: All connection attempts failed":              true,
		"dial tcp 127.0.0.1:3000: socket: operation not permitted":        true,
		"curl: (6) Could not resolve host: a.invalid":                     true,
		"curl: (7) Failed to connect: Couldn't connect to server":         true,
		"PermissionError: [Errno 1] Operation not permitted: '@/notes/a'": false,
		"HTTP Error 404: Not Found":                                       false,
	} {
		t.Run(text, func(t *testing.T) {
			s := newScene(t)
			s.complain(text)
			Equal(t, denial.MissesNetwork(denial.Evidence{Complaints: s.Complaints(), Reason: text}), false)

			offline := confine.Policy{}
			s.RunsUnder(&offline)
			Equal(t, denial.MissesNetwork(denial.Evidence{Complaints: s.Complaints(), Reason: text}), want)
			s.complain(text)
			Equal(t, denial.MissesNetwork(denial.Evidence{Complaints: s.Complaints()}), want)
			later := time.Now().Add(time.Hour)
			Equal(t, denial.MissesNetwork(denial.Evidence{Complaints: s.Complaints(), Since: later}), false)
		})
	}
}
