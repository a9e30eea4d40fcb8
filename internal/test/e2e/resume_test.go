//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

// refundAgent is an agent.toml with an audit, and a tool that asks first and shows its context.
func refundAgent() string {
	return "[interrupt_on]\nrefund = true\n[[middleware]]\ntype = 'audit'\nfile = 'audit.jsonl'\n" +
		shellTool("refund", "echo dry=$PATCHBAY_CONTEXT_DRY_RUN", "")
}

func TestAnApprovedCallHasTheContextOfTheRunThatPaused(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	run := m.agent(refundAgent())

	// A headless run pauses, and the panel goes on with the command that it printed.
	paused := run(3, "refund {}", "--context", "dry-run=yes", "-M", "openai:test")
	_, command, _ := strings.Cut(paused.err, "in the panel: patchbay ")
	Contains(t, command, "-M openai:test")
	term := m.open(strings.Fields(command)...).sees(asked)
	term.press("y").sees("Results: dry=yes")
	term.quit()

	// A served run pauses, and only a well-formed command resumes it.
	server := m.serve()
	wait := "POST " + server.thread() + "/runs/wait"
	server.do(200, wait, With(input("refund {}"), `"context":{"dry_run":"sure"}`))
	server.do(422, wait, `{"resume":{"decisions":[{"type":"approve"}]}}`)
	server.do(422, wait, `{"messages":["hello"]}`)
	Contains(t, lastSaid(server.do(200, wait, approveOneAsk)), "dry=sure")
}

func TestAThreadGoesOnOnlyInItsProject(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.ok("-n", "first")
	id := m.latestThread()

	// Another project can resume it neither by its id nor as the latest.
	m.Write("home/other/.git/HEAD", "")
	resumeElsewhere := func(flag string) string {
		cmd := m.command("-n", "second", flag)
		cmd.Dir = m.Path("home/other")
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	Contains(t, resumeElsewhere("-r="+id), "works on the project "+m.Path(Project))
	Contains(t, resumeElsewhere("-r"), "no thread to resume in this project")

	// A project that has moved can.
	Must(t, os.Rename(m.Path(Project), m.Path("home/moved")))
	cmd := m.command("-n", "second", "-r="+id)
	cmd.Dir = m.Path("home/moved")
	Must(t, cmd.Run())
}

func TestAnApprovalThatWasDroppedElsewhereIsAuditedAndWithdrawn(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	run := m.agent(refundAgent())
	term := m.chat("--agent", "agent")
	term.say("refund {}").sees(asked)

	Contains(t, run(0, "never mind", "-r").err, "refund was waiting for approval, and is not run")
	Contains(t, m.Read(agentDir+"/audit.jsonl"), `"tool":"refund"`, `"outcome":"not run"`)

	// The panel's late approval runs nothing.
	term.press("y").sees("went on elsewhere", "You said: never mind", idle).loses("A call waits")
	term.back("Nothing is running")
	term.press("do").sees("› do")
	term.quit()
}
