package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
	"patchbay/internal/test/kit"
)

func TestAnExcerptEndsAtAWholeCharacter(t *testing.T) {
	const note = "\n[Cut at byte 2 of 7. For more, call read_result with id \"c1\" and offset 2.]"
	for name, test := range map[string]struct {
		offset, length int
		want           string
	}{
		"all of it":         {length: 7, want: "ab工cd"},
		"within a rune":     {length: 4, want: "ab" + note},
		"the rest":          {offset: 2, length: 9, want: "工cd"},
		"a negative offset": {offset: -3, length: 2, want: "ab" + note},
		"past the end":      {offset: 99, length: 2, want: ""},
	} {
		t.Run(name, func(t *testing.T) { kit.Equal(t, excerpt("ab工cd", "c1", test.offset, test.length), test.want) })
	}
}

func TestTheModelCanReadOnInAResultThatWasCut(t *testing.T) {
	first := calls("read")
	readOn := fmt.Sprintf(`{"id":%q,"offset":%d}`, first.message.Calls[0].ID, 2*maxResultBytes)
	h := newHarness(t, first, callsWith(tools.ReadResult, readOn))
	h.setReadResult(strings.Repeat("x", 2*maxResultBytes) + "the end")
	h.mustRun(message(Manual, "go"))
	results := h.results()
	kit.Contains(t, results[0], "[Cut at byte 99600 of 200007.")
	kit.Equal(t, results[1], "the end")
	kit.Contains(t, strings.Join(h.notices, "\n"), "the model got its start")
}

func TestTheResultsOfOneTurnShareTheirRoom(t *testing.T) {
	h := newHarness(t, calls("read", "read"))
	h.model.window = 10_000
	h.setReadResult(strings.Repeat("x", 50_000))
	h.mustRun(message(Manual, "go"))
	results := h.results()
	kit.Contains(t, results[0], "[Cut at byte 15600 of")
	kit.Contains(t, results[1], "[Cut at byte 1600 of")
}

func TestTheModelIsToldWhatIsLeftOutOfAResult(t *testing.T) {
	cases := map[string]struct {
		result tools.Result
		want   string
	}{
		"text":   {result: tools.Result{Text: strings.Repeat("x", maxWholeBytes+1)}, want: "16 MiB of 16777217 bytes"},
		"images": {result: tools.Result{Images: make([]llm.Image, maxImages+1)}, want: "first 20 of 21 images"},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, calls("read"))
			h.tool("read").Run = func(context.Context, tools.Call) tools.Result { return test.result }
			h.mustRun(message(Manual, "go"))
			kit.Contains(t, h.results()[0], test.want)
		})
	}
}

func TestAResultIsAlwaysValidText(t *testing.T) {
	for result, want := range map[string]string{" \n": "(no output)", "a\xffb": "a\ufffdb"} {
		h := newHarness(t, calls("read"))
		h.setReadResult(result)
		h.mustRun(message(Manual, "go"))
		kit.Equal(t, h.model.lastRequest().Messages[2].Text, want)
	}
}

func TestTheModelGetsTheEndOfALongFailure(t *testing.T) {
	h := newHarness(t, calls("read"))
	h.tool("read").Run = func(context.Context, tools.Call) tools.Result {
		return tools.Result{Text: "first " + strings.Repeat("工", maxResultBytes) + "\nexit 3", Failed: true}
	}
	h.mustRun(message(Manual, "go"))
	result := h.results()[0]
	kit.Contains(t, result, "first 工", "[Cut at byte", "[It ends:]\n工", "工\nexit 3")
	kit.Equal(t, len(result) <= maxResultBytes, true)
}
