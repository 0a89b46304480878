// Asks nodbot before each of opencode's tool calls. Any failure blocks the call.
import { execFile } from "node:child_process";

const [program, ...words] = COMMAND;

export const Nodbot = async ({ directory }) => {
  const waiting = new Map();
  const ask = (question) =>
    new Promise((resolve, reject) => {
      const hook = execFile(program, words, (failure, answer, why) => {
        waiting.delete(hook);
        failure ? reject(new Error(why || `nodbot's hook failed: ${failure.message}`)) : resolve(answer);
      });
      waiting.set(hook, question.session_id);
      hook.stdin?.on("error", () => {}).end(JSON.stringify(question));
    });
  return {
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const question = { hook_event_name: "tool.execute.before", session_id: sessionID, cwd: directory, tool_name: tool, tool_input: args ?? {} };
      const { decision, reason } = JSON.parse(await ask(question));
      if (decision !== "allow") throw new Error(reason);
    },
    // A session that was interrupted must not take a yes.
    event: async ({ event }) => {
      for (const [hook, session] of waiting) {
        if (event.type === "session.idle" && event.properties.sessionID === session) hook.kill();
      }
    },
  };
};
