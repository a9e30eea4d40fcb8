//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
)

// describedServer is a shell script that lists two tools, of which the first names the second.
const describedServer = `while read -r request; do
	id=$(printf %s "$request" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $request in
	*'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},
		"serverInfo":{"name":"fs","version":"1"}}' ;;
	*tools/list*) reply='"result":{"tools":[
		{"name":"read_file","description":"Use **read_text_file**.","inputSchema":{"type":"object"}},
		{"name":"read_text_file","description":"Reads.\n\n- **Whole** [files](http://a.test) <!-- quietly -->",
		"inputSchema":{"type":"object","properties":{"range":{"type":"object","title":"Range",
		"properties":{"unit":{"type":"string","enum":["lines","bytes"]}}}}}}]}' ;;
	*) reply='"error":{"code":-32601,"message":"unknown"}' ;;
	esac
	[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$(printf %s "$reply" | tr -d '\n\t')"
done`

func TestASearchFindsTheExactNameAndItsPageIsRendered(t *testing.T) {
	m := newMachine(t)
	m.Write("server.sh", describedServer)
	m.Servers(UserFile, "fs", `{"command": "sh", "args": `+jsontext.List([]string{m.Path("server.sh")})+`}`)
	const rendered = "• Whole files (http://a.test) <!-- quietly -->"
	term := m.open().sees("Loaded 2")
	term.press("/", "fs read_text_file").sees("/ fs read_text_file", "2 of 2", rendered)
	term.press(enter).sees("enter call", rendered, "  unit  string", "one of lines | bytes")

	// The server's own list ranks in the same way.
	term.press(up).loses(rendered)
	term.press("/", "fs read_text_file").sees("/ fs read_text_file", "2 of 2", rendered)
}

func TestAListOfToolsInTheShellHasNoMarksOfStyle(t *testing.T) {
	m := newMachine(t)
	m.Write("server.sh", describedServer)
	m.Servers(UserFile, "fs", `{"command": "sh", "args": `+jsontext.List([]string{m.Path("server.sh")})+`}`)
	Contains(t, m.ok("mcp", "tools"), "Use read_text_file.")
}
