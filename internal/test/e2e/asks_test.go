//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

const writtenToken = "Zq8-sunshine-4711"

func TestEnterAsksForEachMissingVariable(t *testing.T) {
	m := newMachine(t)
	m.Servers(ProjectFile, "db", With(Stdio(), `"env": {"A": "${FIRST}", "B": "${SECOND}"}`))
	term := m.open().sees(promptReady).press("n").loses(promptReady)
	term.press(enter).sees(promptReady, "Your variable FIRST is read").press("n").loses(promptReady)
	m.ok("trust", "allow", "db")
	Contains(t, m.exits(1, "mcp", "tools", "db").err, "`patchbay secret set FIRST`", "also needs SECOND")

	term.sees("patchbay secret set FIRST").press(enter)
	term.sees("db needs FIRST (1 of 2)", "db gets it", "env.A", "keyring", "dcode")
	term.press(enter).sees("the value is empty")
	term.say(" "+writtenToken+"\n").sees("db needs SECOND (2 of 2)", "Stored FIRST")
	term.say("Zq8-second").sees("Stored SECOND", "● ok")
	term.quit()
	Lacks(t, term.output(), "Zq8")
	Contains(t, m.Read(DotEnv), "FIRST='"+writtenToken+"'", "SECOND='Zq8-second'")
}

func TestTheQuestionNamesEveryHostThatGetsTheValue(t *testing.T) {
	m := newMachine(t)
	header := `"headers": {"Authorization": "Bearer ${TOKEN}"}`
	other := With(Remote("http://127.0.0.1:2/mcp"), header)
	m.Servers(UserFile, "a", With(Remote("http://127.0.0.1:1/mcp"), header), "b", other)
	term := m.open().sees("TOKEN is not set").press(enter)
	term.sees("a sends it to 127.0.0.1:1", "b sends it to 127.0.0.1:2")

	m.Servers(UserFile, "a", other)
	term.sees("has changed meanwhile").say(writtenToken).press(esc).loses("has changed meanwhile")
	term.quit()
	Equal(t, m.Read(DotEnv), "")
}

func TestAddMovesACredentialOnlyWhenTold(t *testing.T) {
	m := newMachine(t)
	add := func(name string, flags ...string) []string {
		header := "Authorization: Bearer " + writtenToken
		return append([]string{"mcp", "add", name, "https://h.invalid/mcp", "-H", header}, flags...)
	}
	m.ok(add("kept")...)
	Contains(t, m.Read(UserFile), writtenToken)
	Contains(t, m.exits(1, add("web", "--scope", "project")...).err, "written out", "--move-secrets")

	declined := m.attach(m.command(add("web", "--scope", "project")...), 200, 30)
	Equal(t, declined.sees("[y/N]").press(enter).wait(), 1)
	Equal(t, m.Read(DotEnv), "")

	term := m.attach(m.command(add("web", "--scope", "project")...), 200, 30)
	term.sees("dcode cannot read a sealed secret", "headers.Authorization of web", "${MCP_WEB_TOKEN}")
	Equal(t, term.press("y", enter).wait(), 0)
	Lacks(t, term.output(), writtenToken)

	Contains(t, m.exits(0, add("flag", "--scope", "project", "--move-secrets")...).err, "Stored MCP_FLAG_TOKEN")
	Contains(t, m.Read(ProjectFile), "Bearer ${MCP_WEB_TOKEN}", "Bearer ${MCP_FLAG_TOKEN}")
	Lacks(t, m.Read(ProjectFile), writtenToken)
	Contains(t, m.Read(DotEnv), "MCP_WEB_TOKEN='"+writtenToken, "MCP_FLAG_TOKEN='"+writtenToken)
}

func TestThePanelOffersToMoveACredential(t *testing.T) {
	m := newMachine(t)
	term := m.open().sees("add").press("a").sees("Add a server")
	term.say(`{"db": ` + With(Stdio(), `"env": {"TOKEN": "`+writtenToken+`"}`) + `}`)
	term.sees("Move credentials to your secrets?", "env.TOKEN → ${MCP_DB_TOKEN}", "dcode")
	term.press(enter).sees("Add db?", `"${MCP_DB_TOKEN}"`)
	Equal(t, m.Read(DotEnv), "")
	term.press(enter).sees("stored 1 secret", "● ok")
	term.quit()
	Lacks(t, m.Read(UserFile), writtenToken)
	Contains(t, m.Read(DotEnv), writtenToken)
}

// withCredentialsInCursor gives Cursor a server of the person's and one of the project's.
func (m machine) withCredentialsInCursor() {
	m.Servers("home/.cursor/mcp.json", "mine", With(Stdio(), `"env": {"TOKEN": "`+writtenToken+`"}`))
	m.Servers(Project+"/.cursor/mcp.json", "ours", Remote("https://h.invalid/?token=Zq8-other"))
}

func (m machine) expectBothMoved() {
	Contains(m.T, m.Read(UserFile), "${MCP_MINE_TOKEN}")
	Contains(m.T, m.Read(ProjectFile), "?token=${MCP_OURS_TOKEN}")
	Contains(m.T, m.Read(DotEnv), writtenToken, "Zq8-other")
	Contains(m.T, m.ok("mcp", "import", "--yes"), "the same as mine", "the same as ours")
}

func TestImportMovesCredentials(t *testing.T) {
	t.Run("not in a script", func(t *testing.T) {
		m := newMachine(t)
		m.withCredentialsInCursor()
		Contains(t, m.ok("mcp", "import", "--yes"), "skipped: it has a secret", "--move-secrets")
		Contains(t, m.Read(UserFile), writtenToken)
		Equal(t, m.Read(ProjectFile)+m.Read(DotEnv), "")
	})
	t.Run("with the flag", func(t *testing.T) {
		m := newMachine(t)
		m.withCredentialsInCursor()
		m.ok("mcp", "import", "--yes", "--move-secrets")
		m.expectBothMoved()
	})
	t.Run("when asked", func(t *testing.T) {
		m := newMachine(t)
		m.withCredentialsInCursor()
		term := m.attach(m.command("mcp", "import"), 200, 30).sees("Import 2 servers?").press("y", enter)
		term.sees("${MCP_MINE_TOKEN}").press("y", enter).sees("${MCP_OURS_TOKEN}").press("n", enter)
		Equal(t, term.sees("Skipped ours").wait(), 0)
		Contains(t, m.Read(UserFile), "${MCP_MINE_TOKEN}")
		Equal(t, m.Read(ProjectFile), "")
		Lacks(t, m.Read(DotEnv)+term.output(), "Zq8-other")
	})
	t.Run("in the panel", func(t *testing.T) {
		m := newMachine(t)
		m.withCredentialsInCursor()
		term := m.open().sees("import").press("i").sees("[x] ours").press(enter)
		term.sees("→ ${MCP_MINE_TOKEN}").press(enter).sees("Add mine?").press(enter)
		term.sees("→ ${MCP_OURS_TOKEN}").press(enter).sees("Add ours?").press(enter).sees("Added ours")
		Lacks(t, term.output(), "Zq8")
		m.expectBothMoved()
	})
}

func TestDoctorPointsOutCredentialsUntilTheyHaveMoved(t *testing.T) {
	m := newMachine(t)
	m.Servers(UserFile, "mine", With(Stdio(), `"env": {"TOKEN": "`+writtenToken+`", "PW": "${P:-Zq8-default}"}`))
	m.Servers(ProjectFile, "ours", With(Stdio(), `"env": {"API_KEY": "Zq8-other"}`))
	m.ok("trust", "allow", "ours")
	report := m.pipe("", "doctor").out
	Contains(t, report, "env.TOKEN. Run `patchbay mcp move-secrets mine`", "env.API_KEY", "env.PW. Write ${NAME}")
	Lacks(t, report, "Zq8")

	Contains(t, m.exits(0, "mcp", "move-secrets").err, "env.TOKEN of mine", "Nothing was changed")
	Equal(t, m.Read(DotEnv), "")
	Contains(t, m.ok("mcp", "move-secrets", "--yes"), "Moved 1 credential of mine", "Moved 1 credential of ours")
	Lacks(t, m.pipe("", "doctor").out, "move-secrets", "untrusted")
	Lacks(t, m.Read(UserFile)+m.Read(ProjectFile), writtenToken, "Zq8-other")
	m.ok("mcp", "tools", "ours")
}
