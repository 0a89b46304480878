// Calls a tool with the official SDK at its default timeout, and comes back when it is told to.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

(async () => {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${process.env.NODBOT_TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${process.env.NODBOT_URL}/mcp`), { requestInit }));
  await client.listTools();
  for (;;) {
    const result = await client.callTool({ name: "fs_write", arguments: { path: "notes.txt", content: "hello", _reason: "For the release." } });
    const waiting = result.isError && result.content[0].text.includes("still waiting");
    console.log(waiting ? "waiting" : result.isError ? JSON.stringify(result) : "done");
    if (!waiting) break;
  }
  await client.close();
})();
