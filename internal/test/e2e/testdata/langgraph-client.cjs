// Drives the server at process.argv[2] with LangGraph's own client.
const assert = require("node:assert/strict");
const { Client } = require("@langchain/langgraph-sdk");

const client = new Client({ apiUrl: process.argv[2], apiKey: process.argv[3] });
const say = (content) => ({ input: { messages: [{ type: "human", content }] } });

(async () => {
  const { thread_id: id, status } = await client.threads.create({ metadata: { topic: "tea" } });
  assert.equal(status, "idle");
  await client.threads.create();
  assert.deepEqual((await client.threads.search({ metadata: { topic: "tea" } })).map((t) => t.thread_id), [id]);

  const events = [];
  for await (const event of client.runs.stream(id, "agent", { ...say('look {"n":1}'), streamMode: ["values", "updates", "messages-tuple"] })) events.push(event);
  const of = (name) => events.filter((e) => e.event === name).map((e) => e.data);
  const { messages } = of("values").at(-1);
  assert.deepEqual(messages.map((m) => m.type), ["human", "ai", "tool", "ai"]);
  assert.deepEqual(messages[1].tool_calls[0].args, { n: 1 });
  assert.deepEqual(of("updates").flatMap(Object.keys), ["model", "tools", "model"]);
  assert.equal(of("messages").filter(([m]) => m.id === messages[3].id).map(([m]) => m.content).join(""), messages[3].content);

  const paused = await client.runs.wait(id, "agent", say("pay {}"));
  const [interrupt] = paused.__interrupt__;
  const state = await client.threads.getState(id);
  assert.deepEqual([state.next, state.tasks[0].interrupts], [["tools"], [interrupt]]);
  assert.equal((await client.threads.get(id)).status, "interrupted");
  const command = { resume: { [interrupt.id]: { decisions: [{ type: "approve" }] } } };
  assert.match((await client.runs.wait(id, "agent", { command })).messages.at(-1).content, /paid/);
  await assert.rejects(client.runs.wait(id, "agent", { command }), { status: 409 });

  let runId;
  for await (const { event, data } of client.runs.stream(id, "agent", { ...say("hold {}"), streamMode: "updates", onRunCreated: (run) => (runId = run.run_id) })) {
    if (data.model) await client.runs.cancel(id, runId, true);
    events.push(event);
  }
  assert.equal(events.at(-1), "notice");
  await assert.rejects(client.runs.wait(id, "agent", say("break")), /RunError: the model could not answer \(run /);
  assert.equal((await client.assistants.search()).length, 1);
  const background = await client.runs.create(null, "agent", say("hi"));
  assert.equal((await client.runs.join(background.thread_id, background.run_id)).messages.length, 2);
  await client.threads.delete(id);
  await assert.rejects(client.threads.get(id), { status: 404 });
  console.log("all passed");
})();
