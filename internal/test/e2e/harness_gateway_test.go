//go:build unix

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

func (m machine) gateway(capabilities string) *rpcClient {
	m.T.Helper()
	return dialRPC(m.T, m.command("gateway"), capabilities)
}

// pidIn reads the result of the tool "whoami".
func pidIn(reply gjson.Result) int { return int(gjson.Get(textOf(reply), "pid").Int()) }

// endsInOrder has the end of its test ask a gateway to stop. One that was killed would leave its servers to end by
// themselves, and to write to the test's folder while that is being removed.
func endsInOrder(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = WaitLimit
}

// keepStderr has a command write its stderr to a new file, and returns the name of that.
func (m machine) keepStderr(cmd *exec.Cmd) string {
	file, err := os.CreateTemp(m.Root, "stderr")
	Must(m.T, err)
	m.T.Cleanup(func() { _ = file.Close() })
	cmd.Stderr = file
	return filepath.Base(file.Name())
}

// loopbackAddress returns the first address on 127.0.0.1 in a text.
func loopbackAddress(text string) string {
	return regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(text)
}

// direct connects to a test server with no patchbay in between.
func direct(t testing.TB, args ...string) *rpcClient {
	return dialRPC(t, exec.Command(testBinary(t), append([]string{testserver.Word}, args...)...), "{}")
}

func (m machine) withSloppyServer() {
	results, err := filepath.Abs("testdata/sloppy-server.json")
	Must(m.T, err)
	m.Servers(UserFile, "s", Stdio("-results", results))
}

// listening opens the panel with the gateway on, and returns the entry that a client would have for it.
// Its URL names the client, which revision 2026-07-28 needs.
func (m machine) listening() (*terminal, gjson.Result) {
	m.T.Helper()
	term := m.open("--listen", "0")
	// The text after the port shows that all of its digits have been drawn.
	notice := regexp.MustCompile(`--listen 127\.0\.0\.1:\d+\s+\S`)
	address := ""
	term.until("the gateway's address", func(screen string) bool {
		address = loopbackAddress(notice.FindString(screen))
		return address != ""
	})
	config := m.ok("gateway", "--print-config", "claude-code", "--listen", address)
	return term, withClientName(gjson.Get(config, "mcpServers.patchbay"), "test")
}

// withClientName returns an entry whose URL has this name for the client, or none if it is empty.
func withClientName(entry gjson.Result, name string) gjson.Result {
	old := entry.Get("url").Str
	address, _, _ := strings.Cut(old, "?")
	if name != "" {
		address += "?client=" + name
	}
	return gjson.Parse(strings.Replace(entry.Raw, old, address, 1))
}

// asClient is a second patchbay, which speaks 2026-07-28, with the gateway as its one server.
func asClient(t testing.TB, entry string) *workspace.Workspace {
	other := NewWorld(t)
	other.Servers(UserFile, "gate", entry)
	work := other.Start(workspace.Options{Live: true})
	Equal(t, UntilStatus(t, work, "gate", mcp.OK).Info.Protocol, "2026-07-28")
	return work
}

// postCall is one call on 2026-07-28, by a client with no capabilities.
func postCall(entry gjson.Result, tool, arguments string) string {
	const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientInfo":{"name":"my-editor","version":"1"},` +
		`"io.modelcontextprotocol/clientCapabilities":{}}`
	params := With(callOf(tool, arguments), `"_meta":`+meta)
	_, body := post(entry, requestOf("tools/call", params),
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", tool)
	return body
}

// post sends a message with an entry's token, and then pairs of other headers.
func post(entry gjson.Result, message string, headers ...string) (status int, body string) {
	request, _ := http.NewRequest(http.MethodPost, entry.Get("url").Str, strings.NewReader(message))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", entry.Get("headers.Authorization").Str)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, readBody(response)
}
