//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testserver "patchbay/internal/test/server"
)

func TestTrafficMarksAToolsErrorAndShowsMaskedHeaders(t *testing.T) {
	m := newMachine(t)
	handler := testserver.NewHTTP(testserver.Options{})
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "node=crumb; Path=/")
		w.Header().Set("X-Refresh-Token", "unheard-of")
		w.Header().Set("X-Region", "north")
		handler.ServeHTTP(w, r)
	}))
	defer Unplug(remote)
	m.Servers(UserFile, "s", With(Remote(remote.URL+"/mcp"), `"headers": {"Authorization": "Bearer open-sesame"}`))

	term := m.openAt(160, 70).sees("Loaded 15")
	term.tool("fail")
	term.press(enter).sees("the tool reports an error")
	term.back("enter call")
	term.press("5").sees("isError ", "Authorization: Bearer [masked", "Cookie: node=[masked cookie]", "X-Region: north")
	term.press("s").sees("s-traffic.jsonl")
	term.quit()

	exported := m.Read(Project + "/s-traffic.jsonl")
	Lacks(t, exported+term.output(), "crumb", "unheard-of", "open-sesame")
	call := gjson.Get(exported, `..#(method=="tools/call")`)
	Equal(t, call.Get("isError").Bool(), true)
	Equal(t, call.Get(`responseHeaders.#(name=="Set-Cookie").value`).Str, "node=[masked cookie]")
}
