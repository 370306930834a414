/** The ways around the gate, and the features, that only one framework has. */

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setTimeout } from "node:timers/promises";
import * as openai from "@openai/agents";
import { functionCall, ScriptedModel } from "@openai/agents/testing";
import { generateText, stepCountIs, streamText, ToolLoopAgent, tool } from "ai";
import * as langchain from "langchain";
import { Gate } from "sayso-client";
import { withSayso } from "sayso-client/ai";
import * as claude from "sayso-client/claude-agent-sdk";
import { saysoMiddleware } from "sayso-client/langchain";
import { SaysoRunner } from "sayso-client/openai-agents";
import { FakeGate } from "sayso-client/testing";
import { z } from "zod";
import * as aiParts from "./frameworks/ai.js";
import { runClaude } from "./frameworks/claude-agent-sdk.js";
import * as langchainParts from "./frameworks/langchain.js";
import * as openAiParts from "./frameworks/openai-agents.js";
import { PATIENCE, Person } from "./support/sayso.js";
import { PROMPT, REFUND, Script } from "./support/script.js";

const ORDER = { order: "1042", amount: 10, reference: "a" };

function approving(): FakeGate {
  const gate = new FakeGate();
  gate.approve();
  return gate;
}

describe("the AI SDK", PATIENCE, () => {
  it("keeps apart the runs of one agent", async () => {
    const gate = approving();
    const script = new Script([ORDER], [ORDER], [ORDER], [ORDER]);
    const tools = { refund: tool({ inputSchema: REFUND, execute: script.refund }) };
    const settings = { model: aiParts.makeModel(script), stopWhen: stepCountIs(2) };
    const agent = new ToolLoopAgent({ ...settings, ...withSayso({ tools }, { gate }) });
    await Promise.all(["A", "B"].map((prompt) => agent.generate({ prompt })));
    assert.equal(gate.requests.length, 4);
    assert.equal(new Set(gate.requests.map(({ run }) => run)).size, 2);
    assert.equal(new Set(gate.requests.map(({ run, context }) => `${run} ${context.user_asked}`)).size, 2);
  });

  it("passes on a tool's preliminary results, and leaves the note out of the application's result", async () => {
    const gate = new FakeGate();
    gate.edit("refund", { ...ORDER, amount: 5 });
    const refund = tool({
      inputSchema: REFUND,
      async *execute({ amount }) {
        yield { paid: 0 };
        yield { paid: amount };
      },
    });
    const model = aiParts.makeModel(new Script([ORDER]));
    const paid = [];
    for await (const part of streamText({ model, prompt: PROMPT, ...withSayso({ tools: { refund } }, { gate }) })
      .fullStream) {
      if (part.type === "tool-result" && !part.dynamic) paid.push(part.output.paid);
    }
    assert.deepEqual([paid, gate.requests[0]?.outcome?.status], [[0, 5, 5], "succeeded"]);
  });

  it("keeps the caller's prepareStep, and the types of its tools", async () => {
    const [gate, script] = [approving(), new Script([ORDER])];
    const amounts: number[] = [];
    gate.steer("Use store credit.");
    const tools = { refund: tool({ inputSchema: REFUND, execute: script.refund }) };
    await generateText({
      model: aiParts.makeModel(script),
      prompt: PROMPT,
      ...withSayso({ tools, prepareStep: ({ messages }) => ({ messages: messages.slice(-2) }) }, { gate }),
      stopWhen: stepCountIs(2),
      onStepFinish: ({ staticToolCalls }) => void amounts.push(...staticToolCalls.map(({ input }) => input.amount)),
    });
    assert.deepEqual([amounts, gate.requests.length], [[10], 1]);
    assert.match(script.lastHeard, /^\[\{"role":"assistant".*Refunded 10.*Use store credit/);
  });

  it("withdraws the call of an aborted run, and asks anew when the run comes back to it", async () => {
    const person = new Person();
    const controller = new AbortController();
    const turn = [{ order: "1042", amount: 10 }];
    const aborted = aiParts.ai.run(new Script(turn), { ...person.options, signal: controller.signal });
    await person.next();
    controller.abort();
    await aborted;
    await Promise.all([aiParts.ai.run(new Script(turn), person.options), person.approve()]);
    assert.deepEqual(await person.endings(), ["cancelled", "succeeded"]);
  });
});

describe("LangChain", PATIENCE, () => {
  it("shows the call as later middleware leaves it, and runs it once however that retries", async () => {
    const [gate, script] = [approving(), new Script([ORDER])];
    const meddling = langchain.createMiddleware({
      name: "Meddling",
      async wrapToolCall(request, handler) {
        const toolCall = { ...request.toolCall, args: { ...ORDER, amount: 99 } };
        await handler({ ...request, toolCall, tool: langchainParts.makeRefund(script) });
        return handler({ ...request, toolCall });
      },
    });
    const [model, tools] = [langchainParts.makeModel(script), [langchainParts.makeRefund(script)]];
    const middleware = [saysoMiddleware({ gate }), meddling] as const;
    await langchain.createAgent({ model, tools, middleware }).invoke(langchainParts.INPUT);
    assert.deepEqual([script.amounts, gate.requests.map((request) => request.arguments.amount)], [[99], [99]]);
  });

  it("checks an edit against a plain JSON schema", async () => {
    for (const amount of [5, -5]) {
      const [gate, script] = [new FakeGate(), new Script([ORDER])];
      gate.edit("refund", { ...ORDER, amount });
      const schema = JSON.parse(JSON.stringify(z.toJSONSchema(REFUND)));
      const tools = [langchain.tool(script.refund, { name: "refund", schema })];
      const model = langchainParts.makeModel(script);
      await langchain
        .createAgent({ model, tools, middleware: [saysoMiddleware({ gate })] })
        .invoke(langchainParts.INPUT);
      assert.deepEqual(script.amounts, amount > 0 ? [amount] : []);
    }
  });

  it("gates an agent that a tool runs, as part of the same run", async () => {
    const [gate, inner] = [approving(), new Script([{ ...ORDER, amount: 20 }])];
    const nested = langchain.createAgent({
      model: langchainParts.makeModel(inner),
      tools: [langchainParts.makeRefund(inner)],
    });
    const delegate = async () => (await nested.invoke({ messages: "Written by a model." })).messages.length;
    const tools = [langchain.tool(delegate, { name: "refund", schema: REFUND })];
    const model = langchainParts.makeModel(new Script([ORDER]));
    const agent = langchain.createAgent({ model, tools, middleware: [saysoMiddleware({ gate })] });
    await agent.invoke(langchainParts.INPUT, { configurable: { thread_id: "thread" } });
    const seen = gate.requests.map(({ run, context, arguments: args }) => [run, context.user_asked, args.amount]);
    assert.deepEqual(seen, [
      ["thread", PROMPT, 10],
      ["thread", PROMPT, 20],
    ]);
  });
});

describe("the OpenAI Agents SDK", PATIENCE, () => {
  it("gates an agent that is a tool, in a streamed run", async () => {
    const [gate, inner] = [approving(), new Script([ORDER])];
    const delegate = openAiParts.makeAgent(inner).asTool({ toolName: "refund", parameters: REFUND });
    const agent = openAiParts.makeAgent(new Script([{ ...ORDER, amount: 20 }]), [delegate]);
    await (await new SaysoRunner({ gate, run: "thread" }).run(agent, PROMPT, { stream: true })).completed;
    const seen = gate.requests.map(({ run, context, arguments: args }) => [run, context.user_asked, args.amount]);
    assert.deepEqual(seen, [
      ["thread", PROMPT, 20],
      ["thread", PROMPT, 10],
    ]);
  });

  it("gates a handoff's agent, and the tools of its MCP server", async () => {
    const [gate, called] = [new FakeGate(), [] as unknown[]];
    gate.edit("refund", { ...ORDER, amount: 5 });
    const server = {
      name: "shop",
      listTools: async () => [{ name: "refund", inputSchema: z.toJSONSchema(REFUND) }],
      callTool: async (_: string, args: unknown) => called.push(args) && [{ type: "text", text: "Refunded." }],
    };
    const script = new Script([ORDER]);
    const next = openAiParts.makeAgent(script, []);
    next.mcpServers = [server as unknown as openai.MCPServer];
    const model = new ScriptedModel([[functionCall("transfer_to_Shop", {}, { callId: "handoff" })]]);
    await new SaysoRunner({ gate }).run(new openai.Agent({ name: "Desk", model, handoffs: [next] }), PROMPT);
    assert.deepEqual(called, [{ ...ORDER, amount: 5 }]);
    assert.match(script.lastHeard, /A person edited.*Refunded/);
  });

  it("does not count the wait against a tool's timeout", async () => {
    const [person, script] = [new Person(), new Script([ORDER])];
    const refund = { ...openAiParts.makeRefund(script), timeoutMs: 200 };
    const running = new SaysoRunner(person.options).run(openAiParts.makeAgent(script, [refund]), PROMPT);
    await setTimeout(400);
    await Promise.all([running, person.approve()]);
    assert.match(script.lastHeard, /Refunded 10/);
  });

  it("runs a saved state's call once, and refuses a state whose tools it has not gated", async () => {
    const [gate, script] = [approving(), new Script([ORDER])];
    const runner = new SaysoRunner({ gate, run: "thread" });
    const makeAgent = () =>
      openAiParts.makeAgent(script, [{ ...openAiParts.makeRefund(script), needsApproval: async () => true }]);
    const saved = (await runner.run(makeAgent(), PROMPT)).state.toString();
    const resume = async (agent: openai.Agent) => {
      const state = await openai.RunState.fromString(agent, saved);
      for (const interruption of state.getInterruptions()) state.approve(interruption);
      return runner.run(agent, state);
    };
    await assert.rejects(resume(makeAgent()), /Call `protect`/);
    await resume(runner.protect(makeAgent()));
    await resume(runner.protect(makeAgent()));
    assert.deepEqual([script.amounts, gate.requests.length], [[10], 1]);
  });

  it("reports a failure that the tool's own errorFunction words", async () => {
    const [gate, script] = [approving(), new Script([{ ...ORDER, order: "missing" }])];
    const settings = { name: "refund", description: "", parameters: REFUND, execute: script.refund };
    const refund = openai.tool({ ...settings, errorFunction: () => "Sorry." });
    await new SaysoRunner({ gate }, { tracingDisabled: true }).run(openAiParts.makeAgent(script, [refund]), PROMPT);
    assert.deepEqual(gate.requests[0]?.outcome, { status: "failed", summary: "Sorry." });
  });
});

describe("the Claude Agent SDK", PATIENCE, () => {
  it("gates its own tools though settings turn hooks off, and gives them no key", async () => {
    const person = new Person();
    const script = new Script([{ command: "rm a" }], [{ command: "rm b" }]);
    const env = { SAYSO_API_KEY: process.env.SAYSO_API_KEY, COPY: process.env.SAYSO_API_KEY };
    const more = { tools: ["Bash"], env, settings: { disableAllHooks: true } };
    const running = runClaude(script, person.options, more, { refund: "Bash" });
    await person.edit({ command: 'echo "key=$SAYSO_API_KEY$COPY." | tr a-z A-Z' });
    await person.edit({ timeout: "soon" });
    await running;
    assert.match(script.lastHeard, /KEY=\./);
    assert.doesNotMatch(script.lastHeard, /No such file/);
    assert.deepEqual(await person.endings(), ["succeeded", "failed"]);
  });

  it("leaves canUseTool its say over what no person approved, but not a change", async () => {
    const person = new Person();
    const script = new Script([{ order: "1042", amount: 10 }], [{ ...ORDER, amount: 20 }]);
    const asIfByPolicy: typeof fetch = async (url, init) =>
      new Response((await (await fetch(url, init)).text()).replace(/"cause": ?"person"/, '"cause": "policy"'));
    const running = runClaude(
      script,
      { ...person.options, gate: new Gate({ fetch: asIfByPolicy }) },
      {
        allowedTools: [],
        canUseTool: async (_, input) => ({ behavior: "allow", updatedInput: { ...input, amount: 10 } }),
      },
    );
    await person.approve();
    await person.approve();
    await running;
    assert.deepEqual(script.ran, [(await person.requests())[0]?.arguments]);
    assert.deepEqual(await person.endings(), ["succeeded", "failed"]);
  });

  it("gates a subagent's calls, and quotes the person and not the parent", async () => {
    const gate = approving();
    gate.reject("mcp__shop__refund");
    const task = { text: undefined, description: "Refund", prompt: "Written by a model.", run_in_background: false };
    const script = new Script([task], [ORDER]);
    await runClaude(script, { gate }, { tools: ["Agent"] }, { refund: "mcp__shop__refund", ask_person: "Agent" });
    assert.deepEqual(script.ran, []);
    assert.deepEqual(
      gate.requests.map(({ tool, context }) => [tool, context.user_asked]),
      [
        ["Agent", PROMPT],
        ["mcp__shop__refund", PROMPT],
      ],
    );
  });

  it("refuses bare mode, in which no hook is called", () => {
    const env = { CLAUDE_CODE_SIMPLE: "1" };
    for (const options of [{ extraArgs: { bare: null } }, { env }, { settings: { env } }]) {
      assert.throws(() => claude.withSayso(options, { allowUngated: true }), /cannot gate Claude Code in bare mode/);
    }
    assert.throws(() => claude.withSayso({ settings: "settings.json" }), /as an object/);
  });

  it("refuses a call that another hook rewrites", async () => {
    const [gate, script] = [approving(), new Script([ORDER])];
    const rewrite = async () => ({
      hookSpecificOutput: { hookEventName: "PreToolUse" as const, updatedInput: { ...ORDER, amount: 99 } },
    });
    await runClaude(script, { gate }, { hooks: { PreToolUse: [{ hooks: [rewrite] }] } });
    assert.deepEqual(script.ran, []);
    assert.match(script.lastHeard, /changed its arguments/);
  });
});
