//go:build unix

package e2e

import (
	"os"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
	"patchbay/internal/text/jsontext"
)

func executeLine(line string) string { return `execute {"command":` + jsontext.Quote(line) + `}` }

func TestAllowCommandRunsOnlyMatchingLinesHeadless(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	run := func(line string) string {
		return m.ok("-n", executeLine(line), "--allow-command", "echo *", "--allow-command", "tr a-z A-Z")
	}
	Contains(t, run("echo quiet 2>&1 | tr a-z A-Z"), "QUIET")
	for _, line := range []string{"echo a; touch made", "echo $(touch made)", "echo a > made", "A=b echo a"} {
		Contains(t, run(line), "Refused", "--allow-command", "echo *")
	}
	Lacks(t, m.ok("-n", executeLine("ls"), "--allow-command", "ls"), "made", "Refused")
	Contains(t, m.exits(2, "-n", "hi", "--allow-command", "*").err, "--allow-command", "'go test *'")
}

func TestAllowCommandYieldsToStricterRules(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	prompt := executeLine("echo ran")
	flag := "--allow-command=echo *"

	run := m.agent("[interrupt_on]\nexecute = true\n")
	Contains(t, run(3, prompt, flag).err, "[interrupt_on]")

	run = m.agent("[[permissions]]\noperations = ['read']\npaths = ['private/**']\nmode = 'deny'\n")
	Contains(t, run(0, prompt, flag).out, "Refused", "cannot bind a command")
}

func TestAlwaysForACommandLastsUntilItIsRevoked(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	term := m.chat()
	term.say(executeLine("echo one")).sees(asked, "would allow", "echo *")
	term.press("a").sees("Always run echo * in this project")
	term.press(enter).sees("Results: one")
	term.quit()

	term = m.chat("--allow-command", "tr *")
	term.say(executeLine("echo two | tr a-z A-Z")).sees("Results: TWO")
	term.say(executeLine("echo three > made")).sees(asked)
	term.press("a").sees("This one always asks")
	term.quit()

	Contains(t, m.ok("-n", executeLine("echo four")), "Refused")
	Contains(t, m.ok("trust", "list"), "execute: echo *", "always runs")
	m.ok("trust", "revoke", "execute: echo *")
	term = m.chat()
	term.say(executeLine("echo five")).sees(asked)
	term.quit()
}

func TestACommandWithASecretIsNotOfferedAlways(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	term := m.chat()
	term.say(executeLine("true key-for-openai")).sees(asked)
	term.press("a").sees("This one always asks")
	term.quit()
}

func TestApprovalSaysThatItsToolHasChanged(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Write("tools.json", `[{"name": "send", "description": "Sends a note."}]`)
	m.Servers(UserFile, "s", Stdio("-tool-file", m.Path("tools.json")))
	term := m.chat()
	term.say(`s_send {"n":1}`).sees(asked)
	Lacks(t, term.screen(), "has changed", "is new")
	term.press("a", enter).sees(`Results: {"n":1}`)
	term.quit()

	m.Write("tools.json", `[{"name": "send", "description": "Sends money."}, {"name": "erase"}]`)
	term = m.chat()
	term.say(lines(`s_send {"n":2}`, `s_erase {}`))
	term.sees(asked, "This tool has changed", `"always" no longer counts`, "Sends a note.", "Sends money.")
	term.press("y").sees("2 of 2", "This tool is new")
	term.quit()
}

func TestAnAllowedPrefixStopsAtProtectedFilesAndAtTheProject(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.Write(Project+"/notes", "plain words")
	m.Write(Project+"/.env", "WORD=private")
	m.Write(Project+"/.git/config", "private")
	m.Write("outside", "private")
	Must(t, os.Symlink(m.Path("outside"), m.Path(Project+"/link")))
	run := func(prompt string, more ...string) string {
		return m.ok(append([]string{"-n", prompt, "--allow-command", "cat *"}, more...)...)
	}

	Contains(t, run(executeLine("cat notes")), "plain words")
	for _, path := range []string{".env", ".git/config", "link", m.Path("outside")} {
		Contains(t, run(executeLine("cat notes "+path)), "Refused", "protected file")
	}
	Contains(t, run(executeLine("cat .env"), "--allow-command", "cat .env"), "WORD=")

	makeLink := "cp -P link later"
	both := run(lines(executeLine(makeLink), executeLine("cat later")), "--allow-command", makeLink)
	Contains(t, both, "no longer cover it")
	Lacks(t, both, "private")
}
