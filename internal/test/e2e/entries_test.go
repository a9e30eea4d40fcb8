//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/jsontext"
)

const importedSecret = "k3y-0123456789"

// withServersOfEachReach gives other clients a server for every project, a private one for this project, and one
// that the repository wrote.
func (m machine) withServersOfEachReach() {
	private := With(Stdio(), `"env": {"API_KEY": "`+importedSecret+`"}`)
	m.Write("home/.claude.json", `{
		"mcpServers": {"resting": `+With(m.Recorded("resting"), `"disabled": true`)+`},
		"projects": {`+jsontext.Quote(m.Path(Project))+`: {"mcpServers": {"private": `+private+`}}}
	}`)
	repo := With(m.Recorded("repo"), `"cwd": "${workspaceFolder}"`)
	m.Write(Project+"/.vscode/mcp.json", `{"servers": {"repo": `+repo+`}}`)
}

func (m machine) checkEachKeptItsReach() {
	Contains(m.T, m.ok("mcp", "call", "private", "echo", "text=hello"), "hello")
	Contains(m.T, m.ok("mcp", "list"), "untrusted", "disabled")
	Equal(m.T, m.Read("repo")+m.Read("resting"), "")
	Contains(m.T, m.Read(Settings), "disabled_servers", "resting")
	Lacks(m.T, m.Read(UserFile), `"private"`, `"repo"`, `"disabled"`)
	Lacks(m.T, m.Read(ProjectFile), `"private"`, importedSecret)

	m.Write("home/src/other/.git/HEAD", "")
	elsewhere := m.command("mcp", "config")
	elsewhere.Dir = m.Path("home/src/other")
	listed, err := elsewhere.Output()
	Must(m.T, err)
	Contains(m.T, string(listed), "resting")
	Lacks(m.T, string(listed), "private ", "repo ")
}

func TestImportKeepsEachServersReach(t *testing.T) {
	m := newMachine(t)
	m.withServersOfEachReach()
	run := m.exits(0, "mcp", "import", "--yes")
	Contains(t, run.out, "you, in this project", "the project, once approved")
	Contains(t, run.err, "dcode will not start repo")
	m.checkEachKeptItsReach()
	Contains(t, m.exits(0, "mcp", "import", "--yes").err, "nothing new")
}

func TestThePanelImportsIntoOneFileAfterAnother(t *testing.T) {
	m := newMachine(t)
	m.withServersOfEachReach()
	term := m.open().sees("no MCP servers yet").press("i").sees("Import servers", "private").press(enter)
	term.sees("Add resting?", "switched off in config.toml").press(enter)
	term.sees("Move credentials").press(" ").sees("stays in the file").press(enter).sees("Add private?")
	Lacks(t, term.screen(), importedSecret)
	term.press(enter).sees("Add repo?", "dcode will not start repo").press(enter).loses("Add repo?")
	m.checkEachKeptItsReach()
}

func TestAServerGetsItsHomeItsOwnVariablesAndTheProject(t *testing.T) {
	m := newMachine(t)
	m.Write("report", "#!/bin/sh\necho \"$2 $CLAUDE_PROJECT_DIR\" > \"$1\"\n")
	m.Servers(UserFile, "s", `{"command": `+jsontext.Quote(m.Path("report"))+
		`, "args": ["~/seen", "${WORD}"], "env": {"WORD": "own"}}`)
	m.Env = append(m.Env, "WORD=shell")
	m.exits(1, "mcp", "list")
	Equal(t, m.Read("home/seen"), "own "+m.Path(Project)+"\n")
}

func TestAFileOfSettingsYieldsNoServers(t *testing.T) {
	m := newMachine(t)
	m.Write(UserFile, `{"globalShortcut": "", "preferences": {"menuBar": true}}`)
	Contains(t, m.exits(0, "mcp", "list").err, "No servers")
}
