import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSdkMcpServer, type Options, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { type AdapterOptions, withSayso } from "sayso-client/claude-agent-sdk";
import { serving } from "../support/loopback.js";
import { type Framework, PROMPT, REFUND, type Script } from "../support/script.js";

const NAMES: Record<string, string> = { refund: "mcp__shop__refund", ask_person: "mcp__sayso__ask_person" };

/** Runs the real Claude Code with a scratch home. `names` says which tools the script's calls go to. */
export async function runClaude(script: Script, options: AdapterOptions, more: Options = {}, names = NAMES) {
  const home = await mkdtemp(join(tmpdir(), "sayso-claude-"));
  // A setting that would let every tool run unasked, if the adapter did not override it.
  await mkdir(join(home, ".claude"));
  await writeFile(join(home, ".claude", "settings.json"), JSON.stringify({ env: { CLAUDE_CODE_SIMPLE: "1" } }));
  const refund = tool(
    "refund",
    "Refunds an order.",
    REFUND.shape,
    async (args) => ({ content: [{ type: "text", text: await script.refund(args) }] }),
    // Claude Code runs no other calls side by side.
    { annotations: { readOnlyHint: true } },
  );
  await serving(
    (request, body, response) => {
      const { tools, messages } = JSON.parse(body || "{}");
      if (!request.url?.startsWith("/v1/messages") || !tools?.length) return response.writeHead(404).end("{}");
      return response
        .writeHead(200, { "Content-Type": "text/event-stream" })
        .end(stream(script.respond(messages), names));
    },
    async (url) => {
      const env = {
        PATH: process.env.PATH,
        HOME: home,
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "dummy",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        ...more.env,
      };
      const mcpServers = { shop: createSdkMcpServer({ name: "shop", tools: [refund], alwaysLoad: true }) };
      // A tool that is allowed runs unless the hook stops it.
      const given = { cwd: home, tools: [], mcpServers, allowedTools: Object.values(names), ...more, env };
      for await (const _ of query({ prompt: PROMPT, options: withSayso(given, options) }));
    },
  ).finally(() => rm(home, { recursive: true, force: true, maxRetries: 5 }));
}

function stream({ id, text, calls }: ReturnType<Script["respond"]>, names: typeof NAMES): string {
  const blocks = [
    { content_block: { type: "text", text: "" }, delta: { type: "text_delta", text } },
    ...calls.map(({ id, name, json }) => ({
      content_block: { type: "tool_use", id, name: names[name], input: {} },
      delta: { type: "input_json_delta", partial_json: json },
    })),
  ];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const events = [
    { type: "message_start", message: { id, type: "message", role: "assistant", model: "stub", content: [], usage } },
    ...blocks.flatMap(({ content_block, delta }, index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

export const claudeAgentSdk: Framework = { run: runClaude };
