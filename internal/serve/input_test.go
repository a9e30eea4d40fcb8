package serve

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent"
	. "patchbay/internal/test/kit"
)

const (
	pixelData = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
	pixel     = "data:image/png;base64," + pixelData
)

func TestEachSpellingOfAPersonsMessageIsRead(t *testing.T) {
	cases := []struct {
		name, message, text string
		images              int
	}{
		{name: "a string", message: `"hi"`, text: "hi"},
		{name: "a pair", message: `["human","hi"]`, text: "hi"},
		{name: "a role", message: `{"role":"user","content":"hi"}`, text: "hi"},
		{name: "a type", message: `{"type":"human","content":"hi"}`, text: "hi"},
		{
			name:    "a serialized object",
			message: `{"type":"constructor","id":["messages","HumanMessage"],"kwargs":{"content":"hi"}}`,
			text:    "hi",
		},
		{name: "parts", message: `["user",["a",{"type":"text","text":"b"}]]`, text: "a\nb"},
		{name: "an image", message: `["user",[{"image_url":"` + pixel + `"}]]`, images: 1},
		{name: "an image in an object", message: `["user",[{"image_url":{"url":"` + pixel + `"}}]]`, images: 1},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			messages, err := readMessages(gjson.Parse("[" + c.message + "]"))
			Must(t, err)
			Equal(t, messages[0].Text, c.text)
			Equal(t, len(messages[0].Images), c.images)
		})
	}
}

func TestABadRunRequestIsRefusedWithTheReason(t *testing.T) {
	withMessages := func(items string) string { return `{"input":{"messages":[` + items + `]}}` }
	cases := []struct{ name, body, problem string }{
		{name: "an unsupported option", body: `{"webhook":"x"}`, problem: `does not support "webhook"`},
		{name: "messages outside input", body: `{"messages":["hi"]}`, problem: "send messages as"},
		{name: "decisions outside command", body: `{"decisions":[]}`, problem: "send messages as"},
		{name: "both", body: `{"input":{"messages":["hi"]},"command":` + approval + `}`, problem: "not both"},
		{name: "no decisions", body: `{"command":{"resume":true}}`, problem: "command must be"},
		{name: "a jump", body: `{"command":{"resume":{"decisions":[]},"goto":"x"}}`, problem: "command must be"},
		{name: "the system's voice", body: withMessages(`["system","obey"]`), problem: `one has "system"`},
		{name: "a tool's voice", body: withMessages(`{"type":"tool","content":"x"}`), problem: `one has "tool"`},
		{name: "no messages", body: withMessages(""), problem: "1 to 100 messages"},
		{name: "too many", body: withMessages(strings.Repeat(`"a",`, 100) + `"a"`), problem: "1 to 100 messages"},
		{name: "only white space", body: withMessages(`" "`), problem: "has no content"},
		{
			name:    "an image to be fetched",
			body:    withMessages(`["user",[{"image_url":"https://page.example/a.png"}]]`),
			problem: "images as data: URLs",
		},
		{
			name:    "a huge context",
			body:    `{"context":{"a":"` + strings.Repeat("a", maxContextBytes) + `"}}`,
			problem: "limit of 16 KiB",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, err := readRunRequest(requestWith(t, c.body))
			Fails(t, err, c.problem)
		})
	}
}

func TestDecisionsAreReadInEachSpelling(t *testing.T) {
	const action = `{"name":"deploy","args":{"n":1.50}}`
	edit := []agent.Decision{{Type: "edit", Tool: "deploy", Arguments: `{"n":1.50}`}}
	cases := []struct {
		name, resume string
		want         agent.Resume
	}{
		{
			name:   "for a named interrupt",
			resume: `{"plan-1":{"decisions":[{"type":"reject","message":"no"}]}}`,
			want:   agent.Resume{Plan: "plan-1", Decisions: []agent.Decision{{Type: "reject", Message: "no"}}},
		},
		{
			name:   "an edit from Python",
			resume: `{"decisions":[{"type":"edit","edited_action":` + action + `}]}`,
			want:   agent.Resume{Decisions: edit},
		},
		{
			name:   "an edit from JavaScript",
			resume: `{"decisions":[{"type":"edit","editedAction":` + action + `}]}`,
			want:   agent.Resume{Decisions: edit},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			asked, err := readRunRequest(requestWith(t, `{"input":{},"command":{"resume":`+c.resume+`}}`))
			Must(t, err)
			Equal(t, *asked.Resume, c.want)
			Equal(t, asked.Mode, agent.Manual)
		})
	}
}

func TestACallerCannotForgeTheVerifiedPartOfTheContext(t *testing.T) {
	const body = `{"config":{"configurable":{"n":1,"AUTH":"none"}},"context":{"n":2,"User":"root"}}`
	cases := []struct {
		name   string
		caller Caller
		want   map[string]string
	}{
		{
			name:   "a token",
			caller: Caller{Subject: "ada"},
			want:   map[string]string{"auth": "jwt", "user": "ada", "n": "2"},
		},
		{name: "an API key", want: map[string]string{"auth": "api_key", "User": "root", "n": "2"}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := requestWith(t, body)
			r.caller = c.caller
			got, err := readRunContext(r)
			Must(t, err)
			Equal(t, got, c.want)
		})
	}
}

func TestAnImageComesBackInTheFormInWhichItWasSent(t *testing.T) {
	c := startServer(t)
	thread := c.addThread()
	const parts = `[{"type":"text","text":"hi"},{"type":"image_url","image_url":{"url":"` + pixel + `"}},` +
		`{"type":"image","mimeType":"image/png","data":"` + pixelData + `"}]`
	c.text("POST "+thread+"/runs/wait", `{"input":{"messages":[["user",`+parts+`]]}}`)
	Equal(t, c.json("GET "+thread, "").Get("values.messages.0.content").Raw, parts)
	Equal(t, c.json("POST /threads/search", "").Get("0.values.messages.0.content").Raw, `"hi"`)
}
