//go:build unix

package e2e

import (
	"testing"

	. "patchbay/internal/test/kit"
)

func TestAFormSendsAnEmptyTextAndALargeIntegerThroughBothViews(t *testing.T) {
	const ctrlR, ctrlT = "\x12", "\x14"
	m := newMachine(t)
	m.Servers(UserFile, "s", Stdio())
	term := m.open().sees("Loaded 15")
	term.tool("echo")
	term.sees("‹string›").press(ctrlR).sees(`"text": ""`, "text  string · required")
	term.press(ctrlR, enter).sees("text is required")
	term.press(ctrlT, tab, backspace).paste("9007199254740993")
	term.press(ctrlR).sees(`"count": 9007199254740993`)
	term.press(ctrlR, enter).sees("● done")
	Equal(t, term.copied("y"), `{"text":"","count":9007199254740993}`)
}

func TestAUnionIsFilledInAndExplainedByItsChosenBranch(t *testing.T) {
	m := newMachine(t)
	m.Write("tools.json", `[{"name": "fail", "inputSchema": {"type": "object", "required": ["pet"], "properties": {
		"pet": {"oneOf": [
			{"properties": {"kind": {"const": "dog"}}, "required": ["kind"]},
			{"properties": {"kind": {"const": "cat"}, "lives": {"type": "integer"}}, "required": ["kind", "lives"]}
		]}}}}]`)
	m.Servers(UserFile, "s", Stdio("-tool-file", m.Path("tools.json")))

	run := m.exits(1, "mcp", "call", "s", "fail", `pet={"kind":"cat"}`)
	Contains(t, run.err, "pet: missing property 'lives'")
	Lacks(t, run.err, "dog")

	term := m.open().sees("Loaded 1")
	term.tool("fail")
	term.sees("● dog").press(right, enter).sees("pet.lives is required")
	term.press("9", enter).sees("it went wrong")
	Contains(t, term.copied("c"), `{"pet":{"kind":"cat","lives":9}}`)
}
