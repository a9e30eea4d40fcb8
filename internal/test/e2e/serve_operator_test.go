//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

// quotingProvider refuses a message that starts with "refuse", and quotes it. It obeys any other.
func quotingProvider(request testmodel.Request) reply {
	if text := request.Last().Text; strings.HasPrefix(text, "refuse") {
		const format = `{"error":{"type":"invalid_request_error","message":"gpu-7.internal dislikes %s"}}`
		return reply{Status: http.StatusBadRequest, Text: fmt.Sprintf(format, text)}
	}
	return testmodel.Obedient(request)
}

// metricsURL is for a server that was started with --metrics-listen.
func (a api) metricsURL() string {
	_, rest, _ := strings.Cut(a.said, "Metrics are at ")
	address, _, _ := strings.Cut(rest, "\n")
	return address
}

func (a api) metrics() string {
	a.url = a.metricsURL()
	return readBody(a.begin("GET ", ""))
}

func TestOperatorGetsTheCauseAndTheCallerAnID(t *testing.T) {
	m := newMachine(t)
	m.withModel(quotingProvider)
	keys := m.keySet()
	gone := strings.Replace(readOnlyTool("gone", "x"), "'sh'", "'/no/such/program'", 1)
	m.agent(keys.identity() + "\n" + gone + readOnlyTool("repeat", "cat") +
		"[[middleware]]\ntype = 'audit'\nfile = 'audit.jsonl'\n" +
		"[[middleware]]\ntype = 'pii'\npii_type = 'email'\nstrategy = 'block'\n")
	token := keys.token("ada")
	a := m.serve("--metrics-listen", "127.0.0.1:0").as(token)

	// A provider's refusal reaches neither reader in its own words.
	thread := a.thread()
	refused := a.do(200, "POST "+thread+"/runs/wait?q=swordfish", input("refuse swordfish"))
	message := refused.Get("__error__.message").Str
	failed := a.logged("run ended", `"cause":"model"`, `"owner":"ada"`, "HTTP 400 (invalid_request_error)")
	Equal(t, message, "the model could not answer (run "+failed.Get("run_id").Str+")")
	a.logged("request", failed.Get("request_id").Str, failed.Get("run_id").Str, "POST /threads/{id}/runs/wait")
	streamed := readBody(a.begin("POST "+thread+"/runs/stream", input("refuse swordfish")))
	Contains(t, streamed, "the model could not answer (run ")
	Lacks(t, streamed+a.do(200, "GET "+thread, "").Raw+a.do(200, "GET "+thread+"/runs", "").Raw, "gpu-7")

	// What the caller can mend still says so.
	blocked := a.do(200, "POST "+a.thread()+"/runs/wait", input("swordfish@example.com"))
	Contains(t, blocked.Get("__error__.message").Str, "holds personal data")

	// A tool that cannot start is the operator's to mend.
	prompt := lines(`gone {}`, `repeat {"text":"swordfish"}`, `swordfish {}`)
	result := a.do(200, "POST "+a.thread()+"/runs/wait", input(prompt)).Raw
	Contains(t, result, "the tool could not be started (run ")
	Lacks(t, result, "/no/such")
	a.logged("step failed", `"cause":"program"`, "/no/such/program")
	worked := a.logged("run ended", `"outcome":"ok"`, `"model_calls":2`, `"tool_calls":2`)

	a.do(404, "GET /swordfish", "")
	a.do(404, "GET /metrics", "")
	a.logged("request", `"route":"other"`)
	Lacks(t, a.log.String(), "swordfish", "gpu-7", token)
	metrics := a.metrics()
	Lacks(t, metrics, "swordfish", "ada")
	Contains(t, metrics,
		`patchbay_run_failures_total{cause="model"} 2`,
		`patchbay_runs_total{outcome="ok"} 1`,
		`patchbay_tool_calls_total{tool="repeat",outcome="ok"} 1`,
		`patchbay_tool_calls_total{tool="",outcome="not_run"} 1`,
		`direction="input"} `+worked.Get("input_tokens").Raw+"\n",
		"patchbay_runs_active 0")

	audit := m.Read(agentDir + "/audit.jsonl")
	Contains(t, audit, `"cause":"model"`, `"cause":"program"`)
	var audited int64
	for _, tokens := range gjson.Get(audit, "..#.input_tokens").Array() {
		audited += tokens.Int()
	}
	Equal(t, audited > 0, true)
	Equal(t, audited, worked.Get("input_tokens").Int())
}
