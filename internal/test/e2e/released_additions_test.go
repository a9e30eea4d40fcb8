//go:build unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/presence"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/textfile"
)

// The additions are version 1 of the formats that came after the first release; their README.md lists them.
const (
	additions = "testdata/v1-additions"
	// additionsTool is the tool that the servers of the additions had.
	additionsTool = `{"description":"Sends a parcel.","inputSchema":{"type":"object","properties":` +
		`{"to":{"type":"string"},"password":{"type":"string"}}},"name":"send"}`
)

func readAddition(t testing.TB, name string) string {
	t.Helper()
	raw, err := fs.ReadFile(os.DirFS(additions), name)
	Must(t, err)
	return string(raw)
}

// callsDigest spells out how version 1 names the tool of an earlier call, so that it does not follow the code.
func callsDigest(root string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, `[%q, "post", "send"]`, root+"/"+UserFile)))
}

// withAdditions is a machine whose home holds the additions, with their paths and digests moved to it.
func withAdditions(t *testing.T) machine {
	m := newMachine(t)
	m.withSampleServer()
	m.Write("tools.json", "["+additionsTool+"]")
	move := strings.NewReplacer(sampleRoot, m.Root, callsDigest(sampleRoot), callsDigest(m.Root))
	Must(t, fs.WalkDir(os.DirFS(additions), "home", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		m.Write(name, move.Replace(readAddition(t, name)))
		return os.Chmod(m.Path(name), 0o600)
	}))
	// One server is shared, and would outlast the test.
	m.stopSharedAtEnd()
	return m
}

// keepOnlyPost takes the other servers out of the files.
func (m machine) keepOnlyPost() {
	m.Servers(UserFile, "post", gjson.Get(m.Read(UserFile), "mcpServers.post").Raw)
	m.Servers(ProjectFile)
}

func TestReleasedEarlierCallIsRecalled(t *testing.T) {
	m := withAdditions(t)
	m.keepOnlyPost()
	term := m.open().sees("Loaded 1")
	term.tool("send")
	term.sees("Earlier calls").press(pageUp).sees("Lima", "Left out as secret: password")
	term.back("enter call")
	term.quit()
}

func TestReleasedListsStandInForTheirServer(t *testing.T) {
	m := withAdditions(t)
	m.Write("tools.json", `[{"name":"other","inputSchema":{"type":"object"}}]`)
	Contains(t, m.ok("mcp", "tools", "post"), "other")

	// A file's name depends on where the server's program lies, so the sample takes the place of a fresh file.
	files := m.rememberedFiles()
	Equal(t, len(files), 1)
	Must(t, os.WriteFile(files[0], []byte(readAddition(t, "lists.json")), 0o600))
	// The server's tools are pinned by now, and the pins are not what is tested.
	Must(t, os.RemoveAll(m.Home().StatePath("tools")))
	m.keepOnlyPost()
	Contains(t, m.gateway("{}").do("tools/list", "{}").Raw, "post_send", "Sends a parcel.")

	const key = sampleState + "/lists-key.json"
	Equal(t, m.Read(key), readAddition(t, key))
}

func TestReleasedActivityIsReadAndContinued(t *testing.T) {
	m := withAdditions(t)
	m.ok("mcp", "call", "post", "send", "to=Bergen")
	shown := m.ok("activity", "--json")
	Equal(t, gjson.Get(shown, "..#.server").Raw, `["post","desk","post","post"]`)
	first := gjson.Get(shown, "..0.[client,project,tool,outcome]").Raw
	Equal(t, first, fmt.Sprintf(`["command",%q,"send","ok"]`, m.Path(Project)))
}

func TestReleasedSharedServerIsStillShared(t *testing.T) {
	m := withAdditions(t)
	m.ok("mcp", "call", "desk", "send", "to=Oslo")
	starts := len(m.Started("events"))
	Contains(t, m.ok("mcp", "call", "desk", "send", "to=Rome"), "Rome")
	Equal(t, len(m.Started("events")), starts)
}

// placeDigest spells out how version 1 says where the shared server "desk" ran.
func placeDigest(root string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, `[%q, ""]`, root+"/"+sampleState+"/servers/desk")))
}

func TestReleasedSharedProcessIsKnownToBeLost(t *testing.T) {
	m := withAdditions(t)
	processes := strings.Replace(readAddition(t, "processes.json"), placeDigest(sampleRoot), placeDigest(m.Root), 1)
	m.Write(sampleState+"/shared/processes.json", processes)
	Contains(t, m.exits(0, "mcp", "call", "desk", "send", "to=Oslo").err, "started afresh")
}

func TestReleasedClientIsShownWhileItsGatewayLives(t *testing.T) {
	m := withAdditions(t)
	m.keepOnlyPost()
	// The record counts only while a gateway holds its lock.
	unlock, err := textfile.Lock(Context(t), m.Path(sampleState+"/clients/SAMPLE.lock"))
	Must(t, err)
	defer unlock()
	m.Write(sampleState+"/clients/SAMPLE.json", readAddition(t, "client.json"))

	clients := presence.In(m.Home()).Clients()
	Equal(t, len(clients), 1)
	Equal(t, clients[0].Project, sampleRoot+"/"+Project)
	Equal(t, clients[0].Since.Format(time.DateOnly), "2027-01-02")
	// The process ids are another machine's.
	Equal(t, clients[0].Processes, []presence.Process{{Server: "post"}, {Server: "desk", Shared: true}})
	m.openAt(140, 40).sees("● editor").quit()
}

func TestReleasedConfinedServerKeepsItsApprovalAndGrants(t *testing.T) {
	m := withAdditions(t)
	Contains(t, m.ok("trust", "list"), "till", "confined")
	till := gjson.Get(m.ok("mcp", "config", "--json"), `servers.#(name=="till")`)
	Equal(t, till.Get("confined").Bool(), true)
	Equal(t, till.Get("state").Str, "allowed")
	grants := fmt.Sprintf(`[%q,%q,"example.com",false]`, m.Path("home/notes"), m.Path("home/out"))
	Equal(t, till.Get("grants.[read.0,write.0,hosts.0,network]").Raw, grants)
}

func TestReleasedSecretsAreOpened(t *testing.T) {
	m := withAdditions(t)
	ring := sampleKeyring{entry: gjson.Parse(readAddition(t, "keyring.json"))}
	env := m.Home().WithSecrets(ring, &redact.Redactor{}).ReadEnv()
	for name, want := range map[string]string{"SEALED_WORD": "sealed sample", "PLAIN_WORD": "plain sample"} {
		value, _, err := env.Resolve(name)
		Must(t, err)
		Equal(t, value, want)
	}
	Contains(t, m.ok("secret", "list"), "SEALED_WORD", "PLAIN_WORD")
}

func TestReleasedSnapshotNoticesABreakingChange(t *testing.T) {
	m := withAdditions(t)
	m.ok("mcp", "check", "post", "--snapshot", "tools.json")
	m.Write("tools.json", "["+strings.Replace(additionsTool, `"to"`, `"address"`, 1)+"]")
	Contains(t, m.exits(1, "mcp", "check", "post", "--snapshot", "tools.json").out, "send", "break")
}
