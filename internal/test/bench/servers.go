//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// server is a local MCP server as a client's config gives it.
type server struct {
	name, command string
	args          []string
	// tool is one that no other server has, and shows that a list includes this server.
	tool string
	// required has an agent wait for the server before its first turn, however slowly that starts.
	required bool
}

// instantServers answer at once. Each notes in the file called listed when it has listed its tools.
func instantServers(built, listed string) []server {
	var all []server
	for i := range serverCount {
		all = append(all, server{
			name:    fmt.Sprint("s", i),
			command: filepath.Join(built, serverProgram),
			args:    []string{"-tools", fmt.Sprint(toolsEach), "-listed", listed},
		})
	}
	return all
}

// The first of the real servers is the one in use. Its tool repeats the message that it is given.
const (
	echoTool      = "echo"
	echoArguments = `{"message":"` + benchValue + `"}`
)

const pythonServer = `from mcp.server.fastmcp import FastMCP
server = FastMCP("sums")
@server.tool()
def add_numbers(a: int, b: int) -> int:
    "Add two numbers."
    return a + b
server.run()
`

// realServers finds four published servers on Node, and adds one on the Python SDK. The filesystem server gets dir.
func realServers(dir string) ([]server, error) {
	all := []server{
		{name: "everything", command: "mcp-server-everything", tool: echoTool},
		{name: "files", command: "mcp-server-filesystem", args: []string{dir}, tool: "list_allowed_directories"},
		{name: "memory", command: "mcp-server-memory", tool: "read_graph"},
		{name: "thinking", command: "mcp-server-sequential-thinking", tool: "sequentialthinking"},
		{name: "sums", command: "python3", args: []string{"-c", pythonServer}, tool: "add_numbers"},
	}
	for i := range all {
		path, err := exec.LookPath(all[i].command)
		if err != nil {
			return nil, fmt.Errorf("%w; docs/performance.md says how to install the servers", err)
		}
		all[i].command = path
		all[i].required = true
	}
	return all, nil
}

// indexOfTool finds a tool under whatever prefix a client or a gateway has given it. It is -1 if there is none.
func indexOfTool(names []string, tool string) int {
	return slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, tool) })
}

func hasAllTools(names []string, servers []server) bool {
	return !slices.ContainsFunc(servers, func(s server) bool { return indexOfTool(names, s.tool) < 0 })
}
