//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
	testserver "patchbay/internal/test/server"
)

const pageOrigin = "https://chat.example"

// fromPage sends a request as a browser would for a page of pageOrigin.
func (a api) fromPage(route, body string) *http.Response {
	a.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(Context(a.t), method, a.url+path, strings.NewReader(body))
	Must(a.t, err)
	request.Header.Set("Origin", pageOrigin)
	if method == http.MethodOptions {
		request.Header.Set("Access-Control-Request-Method", http.MethodPatch)
		request.Header.Set("Access-Control-Request-Headers", "x-api-key,last-event-id")
	} else {
		request.Header.Set(a.header, a.credential)
	}
	response, err := http.DefaultClient.Do(request)
	Must(a.t, err)
	readBody(response)
	return response
}

func TestServeLetsOnlyTheNamedOriginsCallFromABrowser(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.agent("")
	Equal(t, m.serve().fromPage("OPTIONS /threads", "").StatusCode, http.StatusForbidden)

	a := m.serve("--cors-origin", pageOrigin, "--cors-origin", "http://localhost:3000")
	preflight := a.fromPage("OPTIONS /threads", "")
	Contains(t, preflight.Header.Get("Access-Control-Allow-Methods"), "PATCH")
	Contains(t, preflight.Header.Get("Access-Control-Allow-Headers"), "last-event-id")
	responses := map[int]*http.Response{
		204: preflight,
		200: a.fromPage("POST "+a.thread()+"/runs/stream", input("hi")),
		401: a.withKey("wrong").fromPage("POST /threads", ""),
		404: a.fromPage("GET /nowhere", ""),
	}
	for status, response := range responses {
		Equal(t, response.StatusCode, status)
		Equal(t, response.Header.Get("Access-Control-Allow-Origin"), pageOrigin)
		Contains(t, response.Header.Get("Access-Control-Expose-Headers"), "Content-Location", "Retry-After")
	}

	output, err := m.command("serve", "--agent", "agent", "--cors-origin", pageOrigin+"/app").CombinedOutput()
	Fails(t, err, "exit status 2")
	Contains(t, string(output), "--cors-origin", "use "+pageOrigin)
}

func TestServeShowsAPageOnlyItsUsersOwnHistory(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	keys := m.keySet()
	m.agent(keys.identity())
	server := m.serve()
	ada := server.as(keys.token("ada"))
	bob := server.as(keys.token("bob"))
	thread := ada.thread()
	ada.do(200, "POST "+thread+"/runs/wait", `{"input":{"messages":[{"type":"human","id":"m1","content":"hi"}]}}`)

	routes := []string{
		"PATCH " + thread,
		"POST " + thread + "/history",
		"GET " + thread + "/state/1",
		"POST " + thread + "/state/checkpoint",
	}
	for _, route := range routes {
		Contains(t, ada.do(200, route, "").Raw, `"id":"m1"`)
		bob.do(403, route, "")
		server.do(401, route, "")
	}
	ada.do(200, "PATCH "+thread, `{"metadata":{"title":"Greetings"}}`)
	const search = `{"metadata":{"graph_id":"agent"}}`
	Equal(t, ada.do(200, "POST /threads/search", search).Get("#.metadata.title").Raw, `["Greetings"]`)
	Equal(t, bob.do(200, "POST /threads/search", search).Get("#").Int(), 0)
	Equal(t, bob.do(200, "POST /assistants/search", "").Get("#.[name,config]").Raw, `[["agent",{}]]`)
	Equal(t, server.do(200, "GET /info", "").Get("flags.assistants").Bool(), true)
}

// connectShop gives the agent the test server's tools. Its shop__sleep reports progress.
func (m machine) connectShop() {
	_, remote := m.Listen(testserver.Options{})
	const format = `{"mcp_servers": {"shop": {"transport": "http", "url": %q}}}`
	m.Write(agentDir+"/connectors/shop.json", fmt.Sprintf(format, remote.URL+"/mcp"))
}

func TestServeStreamsToolsAndTheirProgress(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.connectShop()
	// stream cancels the run once its call has reported progress, so that the report cannot come too late.
	stream := func(manifest string) string {
		m.agent(manifest)
		a := m.serve()
		const body = `{"stream_mode":["tools","custom"],
			"input":{"messages":["shop__say {\"text\":\"a\"}\nshop__sleep {\"ms\":60000}"]}}`
		response := a.begin("POST "+a.thread()+"/runs/stream", body)
		defer response.Body.Close()
		var sent strings.Builder
		lines := bufio.NewScanner(io.TeeReader(response.Body, &sent))
		for lines.Scan() {
			if strings.Contains(sent.String(), `"on_tool_end"`) && strings.Contains(sent.String(), `"progress",`) {
				break
			}
		}
		a.do(204, "POST "+response.Header.Get("Content-Location")+"/cancel?wait=1", "")
		return sent.String() + readBody(response)
	}
	const report = `"name":"shop__sleep","data":{"progress":1,"total":2`
	Contains(t, stream(""),
		"event: tools\n"+`data: {"event":"on_tool_start"`, `"input":{"ms":60000}`,
		`"on_tool_event"`, report+`,"message":"half way"}`, `"on_tool_end"`, `"on_tool_error"`,
		"event: custom\n"+`data: {"type":"progress"`)

	// Middleware cannot screen the words of a report, so they are left out.
	screened := stream(shellHook("input", `echo '{"action":"allow"}'`))
	Contains(t, screened, report+"}")
	Lacks(t, screened, "half way")
}
