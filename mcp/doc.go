// Package mcp connects to MCP servers on demand, and is the gate's only way to them.
//
// Invariants:
//   - A server acts on a call at most once, on exactly the arguments given.
//     Only a person's answer to its question has the request sent again, as the protocol asks.
//   - A disabled server is never started, and any other only when it is needed.
//   - No process that a server started in its group outlives the connection.
//   - A started server reaches none of nodbot's own files, wherever the kernel can see to that.
//   - A server that hangs, floods or dies costs bounded time and memory, and
//     holds up no other server.
//   - Errors and stderr show no credentials.
package mcp
