package journal_test

import (
	"net/http"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/journal"
)

func TestHeadersAreMaskedInViewsAndExports(t *testing.T) {
	const uuid = "3f2b8c1e-9d4a-4f6b-8a7c-5e1d2c3b4a59"
	tests := map[string]struct{ header, want string }{
		"a plain header":        {header: "Content-Type: text/event-stream", want: "text/event-stream"},
		"a request's id":        {header: "X-Request-Id: " + uuid, want: uuid},
		"a challenge":           {header: `Www-Authenticate: Bearer realm="a"`, want: `Bearer realm="a"`},
		"a known token":         {header: "Authorization: Bearer " + secret, want: "Bearer [masked TOKEN]"},
		"an unknown token":      {header: "Authorization: Bearer abc", want: "Bearer [masked Authorization]"},
		"a token and no scheme": {header: "Authorization: abc def", want: "[masked Authorization]"},
		"a partly known token":  {header: "X-Api-Key: abc." + secret, want: "[masked X-Api-Key]"},
		"a secret anywhere":     {header: "Content-Type: a " + secret, want: "a [masked TOKEN]"},
		"short cookies":         {header: "Cookie: a=1; b=2", want: "a=[masked cookie]; b=[masked cookie]"},
		"a cookie with no name": {header: "Cookie: YWJjZA==", want: "[masked cookie]"},
		"a cookie that is set":  {header: "Set-Cookie: id=7; Path=/", want: "id=[masked cookie]"},
		"a session":             {header: "Mcp-Session-Id: 1", want: "[masked Mcp-Session-Id]"},
		"a login's header":      {header: "X-Auth-Id: 1", want: "[masked X-Auth-Id]"},
		"an author":             {header: "X-Author: ada", want: "ada"},
		"a token by its shape":  {header: "X-A: ghp_" + strings.Repeat("a", 30), want: "[masked X-A]"},
		"a token in an address": {header: "Location: https://a.test/?token=abc", want: "[masked Location]"},
		"a very long value":     {header: "X-A: " + strings.Repeat("a", 5000), want: "(5000 bytes)"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			j, secrets := newJournal()
			key, value, _ := strings.Cut(test.header, ": ")
			headers := http.Header{key: {value}}
			pending := j.Record(journal.Message{ID: "1", Method: "ping"})
			pending.SetHeaders(headers, headers)
			pending.Finish(journal.Reply{Body: "{}"})
			secrets.AddSecret("TOKEN", secret)

			want := []journal.Header{{Name: key, Value: test.want}}
			Equal(t, j.Traffic().At(0).RequestHeaders(), want)
			Equal(t, j.Traffic().At(0).ResponseHeaders(), want)
			exported := strings.ReplaceAll(string(j.Traffic().JSONLines()), `\"`, `"`)
			Equal(t, strings.Count(exported, `"value":"`+test.want+`"`), 2)
		})
	}
}

func TestAToolsErrorIsMarked(t *testing.T) {
	long := strings.Repeat("x", frameLimit)
	tests := map[string]struct {
		method, body string
		want         bool
	}{
		"an error":               {method: "tools/call", body: `{"isError":true}`, want: true},
		"after the cut":          {method: "tools/call", body: `{"a":"` + long + `","isError":true}`, want: true},
		"in a task":              {method: "tasks/get", body: `{"result":{"isError":true}}`, want: true},
		"a success":              {method: "tools/call", body: `{"isError":false}`},
		"in the tool's own data": {method: "tools/call", body: `{"structuredContent":{"isError":true}}`},
		"another method":         {method: "ping", body: `{"isError":true}`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			j, _ := newJournal()
			j.Record(journal.Message{ID: "1", Method: test.method}).Finish(journal.Reply{Body: test.body})
			Equal(t, j.Traffic().At(0).IsError, test.want)
		})
	}
}
