//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

const (
	refundRule    = "[interrupt_on]\nrefund = { approver = 'operator' }\n"
	operatorClaim = "operator_claim = 'realm_access.roles'\noperator_value = 'support'\n"
	approval      = `{"decisions":[{"type":"approve"}]}`
)

// shop is an agent whose refunds need an operator, on two replicas.
type shop struct {
	machine
	keys               *keySet
	customer, operator api
}

func shopTools() string {
	const record = `echo $PATCHBAY_CONTEXT_USER $PATCHBAY_CONTEXT_ACCOUNT $(cat) >> log`
	return shellTool("refund", record, "") + shellTool("note", "echo note >> log", "")
}

func (k *keySet) operatorToken(subject string) string {
	return k.token(subject, func(d *draftToken) {
		d.more = map[string]any{"realm_access": map[string]any{"roles": []string{"user", "support"}}}
	})
}

func openShop(m machine, store, more string) shop {
	m.withModel(testmodel.Obedient)
	keys := m.keySet()
	m.agent(refundRule + shopTools() + keys.identity() + operatorClaim + more)
	m.Write(agentDir+"/log", "")
	return shop{
		machine:  m,
		keys:     keys,
		customer: m.serve("--store", store).as(keys.token("ada")),
		operator: m.serve("--store", store).as(keys.operatorToken("olga")),
	}
}

// decideRoute returns the route that decides the one approval that waits.
func (s shop) decideRoute() string {
	s.T.Helper()
	waiting := s.operator.do(200, "GET /approvals", "")
	Equal(s.T, waiting.Get("#").Int(), 1)
	return "POST /approvals/" + waiting.Get("0.thread_id").Str + "/" + waiting.Get("0.interrupt_id").Str
}

// decide sends an operator's decisions, and returns the result that the customer gets by joining their run.
func (s shop) decide(decisions string) gjson.Result {
	s.T.Helper()
	decided := s.operator.do(200, s.decideRoute(), decisions)
	Equal(s.T, decided.Get("@keys").Raw, `["thread_id","run_id"]`)
	join := "GET /threads/" + decided.Get("thread_id").Str + "/runs/" + decided.Get("run_id").Str + "/join"
	s.operator.do(403, join, "")
	return s.customer.do(200, join, "")
}

func TestOnlyAnOperatorDecidesARefund(t *testing.T) {
	m := newMachine(t)
	testOperatorDecides(t, m, m.Path("shared.db"))
}

func testOperatorDecides(t *testing.T, m machine, store string) {
	s := openShop(m, store, "[[middleware]]\ntype = 'audit'\nfile = '"+m.Path("audit.jsonl")+"'\n")
	thread := s.customer.thread()
	wait := "POST " + thread + "/runs/wait"
	s.customer.do(200, wait, input("my private words"))

	// In a batch, the customer decides their own call first, and nothing runs yet.
	const batch = `{"input":{"messages":["refund {\"amount\":5}\nnote {}"]},"context":{"account":"first"}}`
	asked := s.customer.do(200, wait, batch).Get("__interrupt__.0.value")
	Equal(t, asked.Get("action_requests.#.name").Raw, `["note"]`)
	Equal(t, asked.Get("waiting_for").Exists(), false)
	Equal(t, s.operator.do(200, "GET /approvals", "").Get("#").Int(), 0)
	asked = s.customer.do(200, wait, approveOneAsk).Get("__interrupt__.0.value")
	Equal(t, asked.Get("waiting_for").Str, "operator")
	Equal(t, asked.Get("review_configs.0.allowed_decisions").Raw, "[]")

	// The customer has no way to decide the rest, or to give it another context.
	route := s.decideRoute()
	for _, decision := range []string{`"approve"`, `"reject"`, `"edit","edited_action":{"args":{}}`} {
		s.customer.do(403, wait, `{"command":{"resume":{"decisions":[{"type":`+decision+`}]}}}`)
	}
	s.customer.do(403, "GET /approvals", "")
	s.customer.do(403, route, approval)
	s.customer.do(200, wait, `{"context":{"account":"second"}}`)
	Equal(t, m.Read(agentDir+"/log"), "")

	// The operator sees the call, and no more.
	listed := s.operator.do(200, "GET /approvals", "")
	Equal(t, listed.Get("0.owner").Str, "ada")
	Equal(t, listed.Get("0.action_requests.#.args").Raw, `[{"amount":5}]`)
	Equal(t, strings.Contains(listed.Raw, "private") || strings.Contains(listed.Raw, "note"), false)
	Equal(t, s.operator.do(200, "GET /approvals?offset=1", "").Get("#").Int(), 0)
	s.operator.do(422, "GET /approvals?limit=0", "")
	s.operator.do(403, "GET "+thread+"/state", "")
	s.operator.do(403, wait, approveOneAsk)
	s.operator.do(422, route, `{"decisions":[]}`)
	s.operator.do(422, route, `{"decisions":[{"type":"approve"}],"context":{"account":"third"}}`)

	result := s.decide(`{"decisions":[{"type":"edit","edited_action":{"args":{"amount":4}}}]}`)
	Contains(t, lastSaid(result), "An operator changed the arguments")
	Equal(t, strings.Contains(result.Raw, "olga"), false)
	Equal(t, m.Read(agentDir+"/log"), "ada first {\"amount\":4}\nnote\n")
	s.operator.do(409, route, approval)
	audited := gjson.Get(m.Read("audit.jsonl"), `..#(tool=="refund")`)
	Equal(t, audited.Get("user").Str, "ada")
	Equal(t, audited.Get("operator").Str, "olga")
}

func TestANewMessageWithdrawsARequestToAnOperator(t *testing.T) {
	m := newMachine(t)
	s := openShop(m, m.Path("shared.db"), "")
	wait := "POST " + s.customer.thread() + "/runs/wait"
	s.customer.do(200, wait, input(`refund {"amount":5}`))
	seen := s.decideRoute()
	s.customer.do(200, wait, input(`refund {"amount":5000}`))
	s.operator.do(409, seen, approval)
	result := s.decide(`{"decisions":[{"type":"reject","message":"Too much."}]}`)
	Contains(t, lastSaid(result), "An operator rejected this call. Too much.")
	Equal(t, m.Read(agentDir+"/log"), "")
}

func TestAnOperatorDecidesNeitherTheirOwnCallsNorACallers(t *testing.T) {
	m := newMachine(t)
	s := openShop(m, m.Path("shared.db"), "")
	own := s.operator.thread()
	id := s.operator.do(200, "POST "+own+"/runs/wait", input("refund {}")).Get("__interrupt__.0.id").Str
	route := "POST /approvals" + strings.TrimPrefix(own, "/threads") + "/" + id
	Equal(t, s.operator.do(200, "GET /approvals", "").Get("#").Int(), 0)
	s.operator.do(403, route, approval)
	s.operator.do(403, "POST "+own+"/runs/wait", approveOneAsk)
	s.operator.as(s.keys.operatorToken("otto")).do(200, route, approval)

	thread := s.customer.thread()
	id = s.customer.do(200, "POST "+thread+"/runs/wait", input("note {}")).Get("__interrupt__.0.id").Str
	s.operator.do(409, "POST /approvals"+strings.TrimPrefix(thread, "/threads")+"/"+id, approval)
}

func TestAnOperatorsDecisionKeepsTheOwnersLimits(t *testing.T) {
	m := newMachine(t)
	s := openShop(m, m.Path("shared.db"), "[limits]\nruns_per_user = 1\n"+readOnlyTool("hold", "sleep 60"))
	s.customer.do(200, "POST "+s.customer.thread()+"/runs/wait", input("refund {}"))
	s.operator.do(200, "POST /runs", input("hold {}"))
	held := s.customer.begin("POST /runs", input("hold {}"))
	readBody(held)
	s.operator.do(429, s.decideRoute(), approval)
	readBody(s.customer.begin("POST "+held.Header.Get("Content-Location")+"/cancel?wait=1", ""))
	s.decide(approval)
	Equal(t, m.Read(agentDir+"/log"), "ada {}\n")
}

func TestANewRuleCoversACallThatWasWaitingAlready(t *testing.T) {
	m := newMachine(t)
	s := openShop(m, m.Path("shared.db"), "")
	m.agent(shopTools() + s.keys.identity())
	earlier := m.serve("--store", m.Path("shared.db")).as(s.keys.token("ada"))
	wait := "POST " + earlier.thread() + "/runs/wait"
	earlier.do(200, wait, input("refund {}"))
	Equal(t, s.customer.do(200, wait, approveOneAsk).Get("__interrupt__.0.value.waiting_for").Str, "operator")
	Equal(t, m.Read(agentDir+"/log"), "")
	s.decide(approval)
	Equal(t, m.Read(agentDir+"/log"), "ada {}\n")
}

func TestThePersonAtThePanelIsAnOperator(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.agent(refundRule + "note = true\n" + shopTools() + m.keySet().identity() + operatorClaim)
	paused := m.exits(3, "--agent", "agent", "-n", "refund {}\nnote {}", "--allow-tool", "*")
	term := m.open("--agent", "agent", "-r", strings.TrimSpace(paused.out)).sees(asked, "[interrupt_on]")
	term.press("y").sees(asked, "an operator must decide")
	Equal(t, m.Read(agentDir+"/log"), "")
	term.press("y").sees("Results")
	term.quit()
	Equal(t, m.Read(agentDir+"/log"), "{}\nnote\n")
}
