// Usage: notices-client.cjs ENTRY. Two clients use server-everything, named "all", through the gateway.
// One subscribes and asks for logs, and the other must get nothing of that.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const types = require("@modelcontextprotocol/sdk/types.js");

async function connect(entry) {
  const client = new Client({ name: "typescript", version: "1" });
  const seen = { client, logs: [], updates: [] };
  client.setNotificationHandler(types.LoggingMessageNotificationSchema, ({ params }) => seen.logs.push(params));
  client.setNotificationHandler(types.ResourceUpdatedNotificationSchema, ({ params }) => seen.updates.push(params.uri));
  await client.connect(entry.url
    ? new StreamableHTTPClientTransport(new URL(entry.url), { requestInit: { headers: entry.headers } })
    : new StdioClientTransport({ ...entry, stderr: "ignore" }));
  await client.setLoggingLevel("debug");
  return seen;
}

async function until(holds) {
  while (!holds()) await new Promise((resolve) => setTimeout(resolve, 10));
}

async function main() {
  const entry = JSON.parse(process.argv[2]);
  const mine = await connect(entry);
  const other = await connect(entry);
  assert.equal(mine.client.getServerCapabilities().resources.subscribe, true);

  const { uri } = (await mine.client.listResources()).resources[0];
  await other.client.callTool({ name: "all_echo", arguments: { message: "start" } });
  await mine.client.subscribeResource({ uri });
  await mine.client.callTool({ name: "all_toggle-subscriber-updates", arguments: {} });
  await until(() => mine.updates.length > 0 && mine.logs.length > 0);
  assert.equal(mine.updates[0], uri);
  assert.equal(mine.logs[0].logger, "all");
  assert.match(mine.logs[0].data, /Subscribe/);

  await mine.client.unsubscribeResource({ uri });
  await until(() => mine.logs.some((log) => /Unsubscribe/.test(log.data)));
  await other.client.ping();
  assert.deepEqual([other.logs, other.updates], [[], []]);
  await Promise.all([mine.client.close(), other.client.close()]);
  console.log("all passed");
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
