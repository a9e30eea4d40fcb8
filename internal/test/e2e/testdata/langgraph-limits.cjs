// A customer uses LangGraph's own client on one replica, while an operator decides on another.
const assert = require("node:assert/strict");
const { Client } = require("@langchain/langgraph-sdk");

const [customerURL, customerToken, operatorURL, operatorToken] = process.argv.slice(2);
const saying = (content) => ({ input: { messages: [{ role: "user", content }] } });

async function asOperator(path, body) {
  const method = body ? "POST" : "GET";
  const headers = { Authorization: operatorToken };
  const response = await fetch(operatorURL + path, { method, headers, body: JSON.stringify(body) });
  assert.equal(response.status, 200);
  return response.json();
}

async function main() {
  const client = new Client({
    apiUrl: customerURL,
    apiKey: null,
    defaultHeaders: { Authorization: customerToken },
    callerOptions: { maxRetries: 0 },
  });
  const { thread_id: thread } = await client.threads.create();
  const paused = await client.runs.wait(thread, "agent", saying('refund {"amount":5}'));
  assert.equal(paused.__interrupt__[0].value.waiting_for, "operator");
  const approval = { decisions: [{ type: "approve" }] };
  await assert.rejects(client.runs.wait(thread, "agent", { command: { resume: approval } }), { status: 403 });

  const [waiting] = await asOperator("/approvals");
  await asOperator(`/approvals/${waiting.thread_id}/${waiting.interrupt_id}`, approval);
  const [latest] = await client.runs.list(thread);
  const result = await client.runs.join(thread, latest.run_id);
  assert.match(result.messages.at(-1).content, /Results/);
  const events = [];
  for await (const { event } of client.runs.joinStream(thread, latest.run_id, { lastEventId: "-1" })) {
    events.push(event);
  }
  assert.ok(events.includes("values") && events.includes("messages"), events.join());

  await client.runs.create(thread, "agent", saying("hold {}"));
  await assert.rejects(client.runs.wait(null, "agent", saying("hi")), { status: 429 });
  console.log("all passed");
}

main();
