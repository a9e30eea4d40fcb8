package conform_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/conform"
)

func TestResultBreaches(t *testing.T) {
	const counted = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},` +
		`"id":{"type":"string","pattern":"^(?!x)"}}}`
	const misfit = "structuredContent does not fit the outputSchema: "
	cases := []struct {
		name, schema, result, want string
		revision                   conform.Revision
	}{
		{name: "plain text", result: `{"content":[{"type":"text","text":"a"}]}`},
		{name: "a fit", schema: counted, result: `{"content":[],"structuredContent":{"n":1,"id":"a"}}`},
		{name: "a failure needs no structure", schema: counted, result: `{"content":[],"isError":true}`},
		{
			name: "no structure", schema: counted, result: `{"content":[]}`,
			want: "structuredContent is missing, though the tool has an outputSchema",
		},
		{
			name: "two misfits", schema: counted, result: `{"content":[],"structuredContent":{"n":"1","id":2}}`,
			want: misfit + "id: got number, want string|" + misfit + "n: got string, want integer",
		},
		{name: "no content", result: `{"isError":"no"}`, want: "isError is not true or false|content is missing"},
		{name: "a list", result: `{"content":[],"structuredContent":[]}`, want: "structuredContent is not an object"},
		{name: "a list, once allowed", revision: "2026-07-28", result: `{"content":[],"structuredContent":[]}`},
		{
			name:   "odd blocks",
			result: `{"content":["a",{"type":"text"},{"type":"image","data":"data:x"},{"type":"json"}]}`,
			want: "content[0] is not an object|content[1].text is missing|content[2].data is not plain base64|" +
				"content[2].mimeType is missing|content[3].type is not text, image, audio, resource or resource_link",
		},
		{
			name:   "a path for a URI",
			result: `{"content":[{"type":"resource","resource":{"uri":"/a","text":""},"annotations":null}]}`,
			want:   "content[0].resource.uri is not a URI|content[0].annotations is null",
		},
		{
			name: "too new", revision: "2024-11-05",
			result: `{"content":[{"type":"audio","data":"","mimeType":"audio/wav"}]}`,
			want:   `content[0].type is "audio", which revision 2024-11-05 does not have`,
		},
		{
			name: "half an emoji", result: `{"content":[{"type":"text","text":"\ud83d"}]}`,
			want: "the result holds bytes that are not UTF-8, or half of a surrogate pair",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			definition := tool.Definition{OutputSchema: c.schema}
			got := conform.ResultBreaches(c.revision, definition, tool.ParseResult(c.result))
			Equal(t, strings.Join(got, "|"), c.want)
		})
	}
}

func TestManyBreachesAreCounted(t *testing.T) {
	result := tool.ParseResult(`{"content":[1` + strings.Repeat(",1", 99) + `]}`)
	got := conform.ResultBreaches("", tool.Definition{}, result)
	Equal(t, got[20:], []string{"and 80 more"})
}

func TestBreachesOfAReadAndOfAPrompt(t *testing.T) {
	for raw, want := range map[string]string{
		`{"contents":[{"uri":"a://b","text":""},{"uri":"a://c","blob":"YQ=="}]}`: "",
		`{}`:                        "contents is missing",
		`{"contents":[{"text":5}]}`: "contents[0].uri is missing|contents[0].text is not a string",
	} {
		Equal(t, strings.Join(conform.ReadBreaches(tool.ParseResult(raw)), "|"), want)
	}
	for message, want := range map[string]string{
		`{"role":"user","content":{"type":"text","text":"a"}}`:   "",
		`{"role":"system","content":{"type":"text","text":"a"}}`: `messages[0].role is not "user" or "assistant"`,
		`{"role":"user","content":"a"}`:                          "messages[0].content is not one object",
		`{"role":"user","content":{"type":"text"}}`:              "messages[0].content.text is missing",
	} {
		Equal(t, strings.Join(conform.PromptBreaches(tool.ParseResult(`{"messages":[`+message+`]}`)), "|"), want)
	}
}
