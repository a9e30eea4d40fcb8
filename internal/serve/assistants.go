package serve

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"patchbay/internal/text/jsontext"
)

const (
	// defaultGraph is the name that LangChain's templates and chat page use.
	defaultGraph = "agent"
	// graphNamespace is the one in which LangGraph Server makes an assistant's id from the name of its graph.
	graphNamespace    = "6ba7b821-9dad-11d1-80b4-00c04fd430c8"
	assistantMetadata = `{"created_by":"system"}`
)

// The same answers hold for every agent, so they show nothing of its instructions, tools or settings.
const (
	infoJSON = `{"flags":{"assistants":true,"crons":false,"langsmith":false},"host":{"kind":"self-hosted"}}`

	graphJSON = `{"nodes":[
		{"id":"__start__","type":"runnable","data":{"name":"__start__"}},
		{"id":"model","type":"runnable","data":{"name":"model"}},
		{"id":"tools","type":"runnable","data":{"name":"tools"}},
		{"id":"__end__"}
	],"edges":[
		{"source":"__start__","target":"model"},
		{"source":"model","target":"tools","conditional":true},
		{"source":"model","target":"__end__","conditional":true},
		{"source":"tools","target":"model"}]}`

	messagesSchema = `{"type":"object","required":["messages"],
		"properties":{"messages":{"type":"array","items":{"type":"object"}}}}`
	contextSchema = `{"type":"object"}`
)

// assistant is the agent as the API describes it. There is only one, which answers to any name.
type assistant struct {
	ID    string `json:"assistant_id"`
	Graph string `json:"graph_id"`
	Name  string `json:"name"`
	// Description is always null.
	Description *string         `json:"description"`
	Config      struct{}        `json:"config"`
	Context     struct{}        `json:"context"`
	Metadata    json.RawMessage `json:"metadata"`
	Version     int             `json:"version"`
	CreatedAt   time.Time       `json:"created_at"`
	UpdatedAt   time.Time       `json:"updated_at"`
}

type assistantSchemas struct {
	Graph   string          `json:"graph_id"`
	Input   json.RawMessage `json:"input_schema"`
	Output  json.RawMessage `json:"output_schema"`
	State   json.RawMessage `json:"state_schema"`
	Config  json.RawMessage `json:"config_schema"`
	Context json.RawMessage `json:"context_schema"`
}

// assistants answers the routes that describe the agent.
type assistants struct {
	// started is when the server read the agent's folder.
	started time.Time
}

func addAssistantRoutes(route func(string, handler)) {
	a := assistants{started: time.Now().UTC()}
	route("POST /assistants/search", a.search)
	route("POST /assistants/count", a.count)
	route("GET /assistants/{assistant}", a.get)
	route("POST /assistants/{assistant}/versions", a.listVersions)
	route("GET /assistants/{assistant}/schemas", a.getSchemas)
	route("GET /assistants/{assistant}/graph", answerWith(graphJSON))
	route("GET /assistants/{assistant}/subgraphs", answerWith(`{}`))
	route("POST /assistants", refuseAssistantChange)
	route("PATCH /assistants/{assistant}", refuseAssistantChange)
	route("DELETE /assistants/{assistant}", refuseAssistantChange)
	route("POST /assistants/{assistant}/latest", refuseAssistantChange)
}

// getInfo needs no identity, because chat pages ask it without one to learn whether the server is there.
func getInfo(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, json.RawMessage(infoJSON))
}

func answerWith(body string) handler {
	return func(r request) error {
		writeJSON(r.response, http.StatusOK, json.RawMessage(body))
		return nil
	}
}

func refuseAssistantChange(request) error {
	return invalid("assistants cannot be changed over HTTP: this server has one, which its agent folder defines")
}

// named returns the assistant under an id, or under the name of a graph.
func (a assistants) named(name string) assistant {
	graph := name
	id, err := uuid.Parse(name)
	if err == nil {
		graph = defaultGraph
	} else {
		id = uuid.NewSHA1(uuid.MustParse(graphNamespace), []byte(graph))
	}
	return assistant{
		ID:        id.String(),
		Graph:     graph,
		Name:      graph,
		Metadata:  json.RawMessage(assistantMetadata),
		Version:   1,
		CreatedAt: a.started,
		UpdatedAt: a.started,
	}
}

// matching returns a list with the assistant, or an empty one if the request's filters or its offset leave it out.
func (a assistants) matching(r request, name string) []assistant {
	found := a.named(cmp.Or(name, defaultGraph))
	hasName := strings.Contains(strings.ToLower(found.Name), strings.ToLower(r.body["name"].Str))
	if !hasName || !hasMetadata(assistantMetadata, jsontext.Fields(r.body["metadata"])) || r.body["offset"].Int() > 0 {
		return []assistant{}
	}
	return []assistant{found}
}

func (a assistants) search(r request) error {
	writeJSON(r.response, http.StatusOK, a.matching(r, r.body["graph_id"].Str))
	return nil
}

func (a assistants) count(r request) error {
	writeJSON(r.response, http.StatusOK, len(a.matching(r, r.body["graph_id"].Str)))
	return nil
}

func (a assistants) get(r request) error {
	writeJSON(r.response, http.StatusOK, a.named(r.PathValue("assistant")))
	return nil
}

func (a assistants) listVersions(r request) error {
	writeJSON(r.response, http.StatusOK, a.matching(r, r.PathValue("assistant")))
	return nil
}

func (a assistants) getSchemas(r request) error {
	writeJSON(r.response, http.StatusOK, assistantSchemas{
		Graph:   a.named(r.PathValue("assistant")).Graph,
		Input:   json.RawMessage(messagesSchema),
		Output:  json.RawMessage(messagesSchema),
		State:   json.RawMessage(messagesSchema),
		Config:  json.RawMessage(contextSchema),
		Context: json.RawMessage(contextSchema),
	})
	return nil
}
