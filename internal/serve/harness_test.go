package serve

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
	"patchbay/internal/settings"
	"patchbay/internal/sys/notify"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
)

const (
	testAgentID = "test-agent"
	testSecret  = "hunter2"
	unknownID   = "0a0a0a0a-0000-4000-8000-000000000000"
)

// headerIdentity believes the name in a header. The real identities have tests of their own.
type headerIdentity struct{}

func (headerIdentity) Identify(r *http.Request) (Caller, error) {
	name := r.Header.Get("X-Name")
	if name == "" {
		return Caller{}, unauthorized("give a name")
	}
	return Caller{Subject: name}, nil
}

// scriptedModel does what the last message says, and otherwise answers "Hello there" in two pieces.
type scriptedModel struct {
	// hanging gets a value, if it has room, when the model begins to hang.
	hanging chan struct{}
}

func (scriptedModel) Name() string { return "test:scripted" }
func (scriptedModel) Window() int  { return 100_000 }

func (m scriptedModel) Generate(ctx context.Context, request llm.Request, stream func(llm.Delta)) (llm.Message, error) {
	firstLine, _, _ := strings.Cut(request.Messages[len(request.Messages)-1].Text, "\n")
	switch firstLine {
	case "call":
		call := llm.Call{ID: "call-1", Name: "deploy", Arguments: `{"to":"prod"}`}
		return llm.Message{Role: llm.Assistant, Calls: []llm.Call{call}}, nil
	case "fail":
		return llm.Message{}, errors.New("the key " + testSecret + " is wrong")
	case "hang":
		notify.Poke(m.hanging)
		<-ctx.Done()
		return llm.Message{}, context.Cause(ctx)
	default:
		stream(llm.Delta{Text: "Hmm.", Reasoning: true})
		stream(llm.Delta{Text: "Hello"})
		stream(llm.Delta{Text: " there"})
		return llm.Message{Role: llm.Assistant, Text: "Hello there"}, nil
	}
}

// newTestAgent returns an agent with one tool, which needs approval.
func newTestAgent(store *threads.Store, model scriptedModel) *agent.Agent {
	deploy := tools.Tool{
		Tool: llm.Tool{Name: "deploy"},
		Run:  func(context.Context, tools.Call) tools.Result { return tools.Result{Text: "deployed"} },
	}
	return &agent.Agent{
		ID:       testAgentID,
		Model:    model.Name,
		Store:    func() (*threads.Store, error) { return store, nil },
		Settings: func() settings.Settings { return settings.Settings{} },
		Open:     func(string) (llm.Model, error) { return model, nil },
		Tools:    func(threads.Thread) (tools.Set, error) { return tools.Set{Own: []tools.Tool{deploy}}, nil },
		Ready:    func(context.Context) error { return nil },
		Secrets:  &redact.Redactor{},
	}
}

// testClient calls a real server, with a real store, that takes one run at a time unless a test changes that.
type testClient struct {
	t       *testing.T
	address string
	name    string
	store   *threads.Store
	// deleted gets the id of each thread that the server reports as deleted.
	deleted chan string
	hanging <-chan struct{}
	server  *server
}

func startServer(t *testing.T, changes ...func(*Options)) testClient {
	store, err := threads.Open(t.Context(), filepath.Join(t.TempDir(), "threads.db"))
	Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	deleted := make(chan string, 1)
	model := scriptedModel{hanging: make(chan struct{}, 1)}
	opts := Options{
		Agent:      newTestAgent(store, model),
		Store:      store,
		Identity:   headerIdentity{},
		MaxRuns:    1,
		RunTimeout: WaitLimit,
		Mask:       strings.NewReplacer(testSecret, "***").Replace,
		OnDelete: func(thread string) error {
			deleted <- thread
			return nil
		},
	}
	for _, change := range changes {
		change(&opts)
	}
	s := newServer(opts)
	ended := make(chan error)
	go func() { ended <- s.serve(t.Context(), listener) }()
	t.Cleanup(func() {
		Equal(t, <-ended, nil)
		store.Close()
	})
	return testClient{
		t:       t,
		address: "http://" + listener.Addr().String(),
		name:    "ada",
		store:   store,
		deleted: deleted,
		hanging: model.hanging,
		server:  s,
	}
}

// as returns a client of the same server for another caller.
func (c testClient) as(name string) testClient {
	c.name = name
	return c
}

// open sends a request such as "POST /threads", and returns as soon as the response's head has come.
func (c testClient) open(route, body string) *http.Response {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(Context(c.t), method, c.address+path, strings.NewReader(body))
	Must(c.t, err)
	request.Header.Set("X-Name", c.name)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	Must(c.t, err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (c testClient) status(route, body string) int {
	c.t.Helper()
	return c.open(route, body).StatusCode
}

func (c testClient) readAll(response *http.Response) string {
	c.t.Helper()
	text, err := io.ReadAll(response.Body)
	Must(c.t, err)
	return string(text)
}

// text returns the body of the response to a request that must work.
func (c testClient) text(route, body string) string {
	c.t.Helper()
	response := c.open(route, body)
	text := c.readAll(response)
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: HTTP %d: %s", route, response.StatusCode, text)
	}
	return text
}

func (c testClient) json(route, body string) gjson.Result {
	c.t.Helper()
	return gjson.Parse(c.text(route, body))
}

// addThread makes a thread, and returns its path.
func (c testClient) addThread() string {
	c.t.Helper()
	return "/threads/" + c.json("POST /threads", "").Get("thread_id").Str
}

// saying returns the body of a request for a run, with one message.
func saying(text string) string {
	return `{"input":{"messages":["` + text + `"]}}`
}

// requestWith returns a request that has been read already.
func requestWith(t *testing.T, body string) request {
	members, err := parseBody([]byte(body))
	Must(t, err)
	return request{body: members}
}
