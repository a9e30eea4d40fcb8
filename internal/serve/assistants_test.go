package serve

import (
	"net/http"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestTheOneAssistantAnswersToAnyName(t *testing.T) {
	c := startServer(t)
	// LangGraph Server gives this id to the graph that is named "agent".
	const id = "fe096781-5601-53d2-b2f6-0d3403f7e9ca"
	cases := []struct{ route, body, path, want string }{
		{route: "GET /assistants/agent", path: "assistant_id", want: id},
		{route: "GET /assistants/" + id, path: "graph_id", want: "agent"},
		{route: "POST /assistants/search", path: "0.assistant_id", want: id},
		{route: "POST /assistants/search", body: `{"graph_id":"shop"}`, path: "0.graph_id", want: "shop"},
		{route: "POST /assistants/search", body: `{"offset":1}`, path: "#", want: "0"},
		{route: "POST /assistants/search", body: `{"name":"shop"}`, path: "#", want: "0"},
		{route: "POST /assistants/count", body: `{"metadata":{"created_by":"system"}}`, path: "@this", want: "1"},
		{route: "POST /assistants/count", body: `{"metadata":{"created_by":"ada"}}`, path: "@this", want: "0"},
		{route: "POST /assistants/agent/versions", path: "0.version", want: "1"},
		{route: "GET /assistants/agent/graph", path: "nodes.1.id", want: "model"},
		{route: "GET /assistants/agent/schemas", path: "input_schema.required.0", want: "messages"},
		{route: "GET /assistants/agent/subgraphs", path: "@ugly", want: "{}"},
	}
	for _, test := range cases {
		t.Run(test.route+test.body, func(t *testing.T) {
			Equal(t, c.json(test.route, test.body).Get(test.path).String(), test.want)
			Equal(t, c.as("").status(test.route, test.body), http.StatusUnauthorized)
		})
	}
	Equal(t, c.status("PATCH /assistants/agent", `{"name":"mine"}`), http.StatusUnprocessableEntity)
}

func TestAThreadThatNamesNoGraphIsFoundUnderAny(t *testing.T) {
	c := startServer(t)
	c.addThread()
	c.text("POST /threads", `{"metadata":{"graph_id":"shop"}}`)
	cases := map[string]int64{
		`{"graph_id":"shop"}`:                  2,
		`{"graph_id":"agent"}`:                 1,
		`{"assistant_id":"` + unknownID + `"}`: 2,
		`{"graph_id":"shop","topic":"a"}`:      0,
	}
	for metadata, want := range cases {
		body := `{"metadata":` + metadata + `}`
		Equal(t, c.json("POST /threads/search", body).Get("#").Int(), want)
		Equal(t, c.as("bob").json("POST /threads/search", body).Get("#").Int(), 0)
	}
}
