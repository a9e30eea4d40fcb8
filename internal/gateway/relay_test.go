package gateway

import (
	"bufio"
	"os"
	"strings"
	"testing"
	"time"

	. "patchbay/internal/test/kit"
	"patchbay/internal/workspace"
)

func startRelay(t *testing.T) (*Relay, *World) {
	world := NewWorld(t)
	world.Servers(UserFile, "a", world.Recorded("a", "-odd"), "other", Stdio())
	return NewRelay(t.Context(), world.Start(workspace.Options{Live: true}).Hub, "a"), world
}

func connectRelay(t *testing.T, relay *Relay) *stdioClient {
	relayIn, input, err := os.Pipe()
	Must(t, err)
	output, relayOut, err := os.Pipe()
	Must(t, err)
	Must(t, output.SetReadDeadline(time.Now().Add(WaitLimit)))
	t.Cleanup(func() {
		_ = input.Close()
		_ = output.Close()
	})
	c := &stdioClient{t: t, input: input, output: output, replies: bufio.NewReader(output), ended: make(chan error, 1)}
	go func() { c.ended <- relay.Serve(t.Context(), relayIn, relayOut) }()
	return c
}

func TestARelayChangesNothing(t *testing.T) {
	relay, _ := startRelay(t)
	c := connectRelay(t, relay)
	cases := []struct{ method, params, want string }{
		{method: "server/discover", params: `{` + modernMeta + `}`, want: `"code":-32601`},
		{method: "initialize", params: initializeParams, want: `"serverInfo":{"name":"test","version":"1.0"}`},
		{method: "initialize", params: initializeParams, want: `"prompts":{},"completions":{}`},
		{method: "tools/list", params: `{}`, want: `"inputSchema":{"type":"object","required":true}`},
		{method: "tools/call", params: `{"name":"media"}`, want: `{"type":"hologram","depth":3}`},
		{method: "tools/call", params: `{"name":"refuse"}`, want: `"not today","data":{"n":9007199254740993}`},
		{method: "resources/list", params: `{}`, want: `"resources":[{"uri":"test://readme"`},
		{method: "resources/templates/list", params: `{}`, want: `[{"uriTemplate":"test://city/{name}"`},
		{method: "resources/read", params: `{"uri":"patchbay://other/test://readme"}`, want: `"code":-32002`},
		{method: "prompts/list", params: `{}`, want: `"name":"greet"`},
		{method: "prompts/get", params: `{"name":"greet","arguments":{"name":"Oslo"}}`, want: `hello to Oslo`},
		{
			method: "completion/complete",
			params: `{"ref":{"type":"ref/prompt","name":"greet"},"argument":{"name":"name","value":"L"}}`,
			want:   `["Lagos", "Lima"]`,
		},
	}
	for _, step := range cases {
		Contains(t, c.request(step.method, step.params).Raw, step.want)
	}

	c.request("logging/setLevel", `{"level":"info"}`)
	Equal(t, c.request("tools/call", `{"name":"log","arguments":{"text":"hi"}}`).Get("params").Raw,
		`{"data":"hi","level":"warning"}`)
	c.read()
	grow := `{"name":"grow","arguments":{"definition":{"name":"new","inputSchema":{"type":"object"}}}}`
	Equal(t, c.request("tools/call", grow).Get("method").Str, "notifications/tools/list_changed")
}

func TestARelayCancelsTheCallsOfAClientThatLeavesAndOfNoOther(t *testing.T) {
	relay, world := startRelay(t)
	leaving := connectRelay(t, relay)
	staying := connectRelay(t, relay)
	const sleep = `{"name":"sleep","arguments":{"ms":60000},"_meta":{"progressToken":"mine"}}`
	Equal(t, leaving.request("tools/call", sleep).Get("params.progressToken").Str, "mine")
	Equal(t, staying.request("tools/call", sleep).Get("params.progressToken").Str, "mine")

	Must(t, leaving.input.Close())
	Must(t, <-leaving.ended)
	Eventually(t, "the cancellation", func() bool { return strings.Contains(world.Read("a"), "cancelled") })
	Equal(t, staying.request("tools/call", `{"name":"say","arguments":{"text":"x"}}`).Get("id").Int(), 2)
	Equal(t, strings.Count(world.Read("a"), "cancelled"), 1)
}
