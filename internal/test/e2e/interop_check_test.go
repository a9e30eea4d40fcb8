//go:build unix && interop

package e2e

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
)

// passesCheck checks that every server is judged and has no fault, and that its snapshot is stable.
func (m machine) passesCheck(servers int) {
	m.T.Helper()
	report := gjson.Parse(m.ok("mcp", "check", "--json", "--snapshot", "tools.json", "--update"))
	Equal(m.T, len(report.Get(`servers.#(result=="passed")#`).Array()), servers)
	Equal(m.T, report.Get(`servers.#(tools==0)#`).Raw, "[]")
	Contains(m.T, m.ok("mcp", "check", "--snapshot", "tools.json"), "The tools match")
}

func TestInteropCheckPassesTheReferenceServersFromNPM(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile,
		"stdio", fmt.Sprintf(`{"command": %q}`, peer(t, "mcp-server-everything")),
		"http", Remote(m.daemon("mcp-server-everything", "streamableHttp")+"/mcp"),
		"sse", With(Remote(m.daemon("mcp-server-everything", "sse")+"/sse"), `"type": "sse"`),
		"fs", fmt.Sprintf(`{"command": %q, "args": [%q]}`, peer(t, "mcp-server-filesystem"), m.Path(Project)))
	m.passesCheck(4)
}

func TestInteropCheckPassesTheReferenceServersFromPyPI(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "git", m.uvx(gitServerPackage), "time", m.uvx(timeServerPackage, "--local-timezone", "UTC"))
	m.passesCheck(2)
}

func TestInteropCheckFindsAPrintInAPythonServer(t *testing.T) {
	m := newMachine(t)
	const source = `from mcp.server.fastmcp import FastMCP
server = FastMCP("py")

@server.tool()
def double(n: int) -> int:
    return 2 * n

%s
server.run()
`
	command := []string{"mcp", "check", "--", peer(t, "python"), m.Path("server.py")}
	m.Write("server.py", fmt.Sprintf(source, ""))
	Contains(t, m.ok(command...), "no faults", "description is missing\n  tool double")
	m.Write("server.py", fmt.Sprintf(source, `print("starting up", flush=True)`))
	Contains(t, m.exits(1, command...).out, "1 fault", "once: starting up")
}
