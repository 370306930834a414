/** Sayso for the Claude Agent SDK. */

import { resolve } from "node:path";
import {
  type CanUseTool,
  createSdkMcpServer,
  type HookCallback,
  type HookCallbackMatcher,
  type HookEvent,
  type HookInput,
  tool as makeTool,
  type PreToolUseHookInput,
  type Options as QueryOptions,
  type SyncHookJSONOutput,
} from "@anthropic-ai/claude-agent-sdk";
import { z } from "zod";
import { Adapter, type AdapterOptions, ASK_PERSON, type ToolCall } from "./adapters/adapter.js";
import { describeDecision, describeInstruction } from "./answers.js";
import { bind, isSchema, type Validator, validateWith } from "./binding.js";
import { describeError, SaysoError, Stopped } from "./errors.js";
import { reportOutcome } from "./gate.js";
import { type JsonObject, same, snapshot } from "./json.js";
import type { Request } from "./wire.js";

export type { AdapterOptions };

/** Nearly the most that a timer takes. The policy's timeout ends the wait. */
const HOOK_TIMEOUT_SECONDS = 2_000_000;
const ASK_PERSON_TOOL = `mcp__sayso__${ASK_PERSON.name}`;
const REWRITTEN =
  "This call has not run: a hook or canUseTool changed its arguments, which Sayso's approval does not cover.";

type Input<Event extends HookEvent> = Extract<HookInput, { hook_event_name: Event }>;

/**
 * Returns the options of `query`, with every tool call behind Sayso, also those of subagents and MCP servers.
 * After each turn's calls, people's instructions are added, and a stop ends the query.
 */
export function withSayso(queryOptions: QueryOptions = {}, options: AdapterOptions = {}): QueryOptions {
  return new ClaudeAdapter(queryOptions, options).protect();
}

class ClaudeAdapter extends Adapter {
  readonly #given: QueryOptions;
  /** By the call's id, until its outcome is reported. */
  readonly #running = new Map<string, Request>();
  /** By session. */
  readonly #asked = new Map<string, string>();
  /** By session and subagent, until the turn's calls have ended. */
  readonly #said = new Map<string, string>();

  constructor(given: QueryOptions, options: AdapterOptions) {
    super(options);
    this.#given = given;
  }

  protect(): QueryOptions {
    const { hooks: given = {}, canUseTool, mcpServers, env = process.env } = this.#given;
    const hooks = { ...given };
    const add = <Event extends HookEvent>(
      event: Event,
      handle: (input: Input<Event>, signal: AbortSignal) => Promise<SyncHookJSONOutput>,
      settings?: Partial<HookCallbackMatcher>,
    ) => {
      const hook: HookCallback = (input, _, { signal }) => handle(input as Input<Event>, signal);
      hooks[event] = [...(hooks[event] ?? []), { hooks: [hook], ...settings }];
    };
    for (const event of ["PreToolUse", "PermissionRequest"] as const) {
      if (given[event])
        hooks[event] = given[event].map((each) => ({ ...each, hooks: each.hooks.map(forbidRewriting) }));
    }
    // Without `onFailure`, a hook that throws lets the tool run.
    add("PreToolUse", (input, signal) => this.#gateCall(input, signal), {
      timeout: HOOK_TIMEOUT_SECONDS,
      onFailure: "block",
    });
    add("PostToolUse", (input) => this.#report(input.tool_use_id));
    add("PostToolUseFailure", (input) => {
      // A tool that is interrupted may have acted, and must not look retryable.
      if (input.is_interrupt) this.#running.delete(input.tool_use_id);
      return this.#report(input.tool_use_id, input.error);
    });
    add("PostToolBatch", (input) => this.#endTurn(input));
    add("UserPromptSubmit", (input) => this.#startPrompt(input));
    add("MessageDisplay", async (input) => {
      const earlier = input.index ? (this.#said.get(nameSpeaker(input)) ?? "") : "";
      this.#said.set(nameSpeaker(input), earlier + input.delta);
      return {};
    });
    return {
      ...this.#given,
      hooks,
      env: hideKey(env),
      settings: forbidBareMode({ ...this.#given, env }),
      ...(canUseTool && { canUseTool: forbidRewritingPermission(canUseTool) }),
      ...(this.offersAskPerson && { mcpServers: { ...mcpServers, sayso: serveAskPerson() } }),
    };
  }

  async #gateCall(input: PreToolUseHookInput, signal: AbortSignal): Promise<SyncHookJSONOutput> {
    const hookEventName = "PreToolUse";
    try {
      return { hookSpecificOutput: { hookEventName, ...(await this.#decide(input, signal)) } };
    } catch (error) {
      const reason = describeError(error);
      await this.#report(input.tool_use_id, reason);
      return {
        ...(error instanceof Stopped && { continue: false, stopReason: reason }),
        hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason },
      };
    }
  }

  async #decide(input: PreToolUseHookInput, signal: AbortSignal) {
    const args = snapshot(input.tool_input, "arguments");
    const call: ToolCall = {
      tool: input.tool_name,
      values: args,
      identity: [input.tool_use_id, args],
      run: this.chooseRun(input.session_id),
      conversation: { asked: this.#asked.get(input.session_id), said: this.#said.get(nameSpeaker(input)) },
      signal,
      facts: { cwd: input.cwd, workspace: resolve(this.#given.cwd ?? "") },
    };
    if (this.offersAskPerson && call.tool === ASK_PERSON_TOOL) {
      return { permissionDecision: "allow" as const, updatedInput: { text: await this.ask(call) } };
    }
    const validate = this.#findValidator(call.tool);
    if (validate) call.values = await validate(args);
    const request = await this.authorize(call);
    this.#running.set(input.tool_use_id, request);
    await bind(request, call.values, validate);
    const updatedInput = await chooseInput(request, args, validate);
    const note = describeDecision(request);
    return {
      // Silence leaves the SDK's own permissions in force. Only a person's approval stands in for them.
      ...(request.cause === "person" && { permissionDecision: "allow" as const }),
      ...(!same(updatedInput, args) && { updatedInput }),
      ...(note && { additionalContext: note }),
    };
  }

  /** Claude Code checks an edit for its own tools. The schemas of other processes' tools are out of reach. */
  #findValidator(tool: string): Validator | undefined {
    if (!tool.startsWith("mcp__")) return (args) => args;
    for (const [name, server] of Object.entries(this.#given.mcpServers ?? {})) {
      const prefix = `mcp__${name}__`;
      const schema = Object(server).instance?._registeredTools?.[tool.slice(prefix.length)]?.inputSchema;
      if (tool.startsWith(prefix) && isSchema(schema)) return validateWith(schema);
    }
    return undefined;
  }

  async #report(callId: string, failure?: string): Promise<SyncHookJSONOutput> {
    const request = this.#running.get(callId);
    this.#running.delete(callId);
    if (request) await reportOutcome(this.gate.api, request, failure);
    return {};
  }

  async #endTurn(input: Input<"PostToolBatch">): Promise<SyncHookJSONOutput> {
    this.#said.delete(nameSpeaker(input));
    for (const call of input.tool_calls) await this.#report(call.tool_use_id, "Claude Code did not run it.");
    return this.#steer(input);
  }

  #startPrompt(input: Input<"UserPromptSubmit">): Promise<SyncHookJSONOutput> {
    const { source = "sdk", session_id, prompt } = input;
    if (source === "sdk" || source === "user") this.#asked.set(session_id, prompt);
    this.#said.delete(nameSpeaker(input));
    return this.#steer(input);
  }

  async #steer(input: Input<"PostToolBatch" | "UserPromptSubmit">): Promise<SyncHookJSONOutput> {
    const run = this.chooseRun(input.session_id);
    try {
      const instructions = await this.checkRun(run);
      if (!instructions.length) return {};
      // A subagent leaves them for its parent to hear too.
      if (!input.agent_id)
        await this.acknowledge(
          run,
          instructions.map(({ id }) => id),
        );
      const additionalContext = instructions.map(describeInstruction).join("\n\n");
      return { hookSpecificOutput: { hookEventName: input.hook_event_name, additionalContext } };
    } catch (error) {
      return { continue: false, stopReason: describeError(error) };
    }
  }
}

/** Claude Code hands its environment to every command and MCP server. */
function hideKey(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const holdsKey = ([name, value = ""]: [string, string | undefined]) =>
    name.startsWith("SAYSO_API_KEY") || value.includes("sayso_agent_");
  return Object.fromEntries(Object.entries(env).filter((entry) => !holdsKey(entry)));
}

/** In bare mode Claude Code runs tools and calls no hook. The returned settings outrank a file that turns it on. */
function forbidBareMode({ env, extraArgs = {}, settings = {} }: QueryOptions): QueryOptions["settings"] {
  if (typeof settings === "string" || "settings" in extraArgs) {
    throw new TypeError("Give `settings` as an object, since Sayso has to add one that keeps its hooks on.");
  }
  const switches = [env, settings.env].map((variables) => variables?.CLAUDE_CODE_SIMPLE ?? "");
  if ("bare" in extraArgs || switches.some((value) => !/^(|0|false)$/i.test(value))) {
    throw new TypeError(
      "Sayso cannot gate Claude Code in bare mode, which calls no hooks. Leave out `bare` and CLAUDE_CODE_SIMPLE.",
    );
  }
  return { ...settings, env: { ...settings.env, CLAUDE_CODE_SIMPLE: "0" } };
}

/** The tool parses its input again, and must arrive at the approved values, even if a default is a new id. */
async function chooseInput(request: Request, args: JsonObject, validate: Validator | undefined): Promise<JsonObject> {
  if (!validate) return request.arguments;
  for (const input of [request.arguments, args]) {
    try {
      if (same(snapshot(await validate(input), "arguments"), request.arguments)) return input;
    } catch {
      // A schema that transforms its input need not accept its own output.
    }
  }
  throw new SaysoError("This call has not run, because the tool's schema does not give the approved values twice.");
}

function nameSpeaker(input: HookInput): string {
  return `${input.session_id} ${input.agent_id ?? ""}`;
}

/** AskUserQuestion gets a person's answers as a change of its input, and does nothing else. */
function isRewrite(tool: string, input: unknown, updated: unknown): boolean {
  return updated !== undefined && !same(updated, input) && tool !== "AskUserQuestion";
}

/** Hooks run side by side, so Sayso never sees what another makes of the call. */
function forbidRewriting(hook: HookCallback): HookCallback {
  return async (input, ...rest) => {
    const output = await hook(input, ...rest);
    const {
      tool_name,
      tool_input,
      hook_event_name: hookEventName,
    } = input as Input<"PreToolUse" | "PermissionRequest">;
    const specific = Object(output).hookSpecificOutput;
    if (!isRewrite(tool_name, tool_input, specific?.updatedInput ?? specific?.decision?.updatedInput)) return output;
    return {
      hookSpecificOutput:
        hookEventName === "PreToolUse"
          ? { hookEventName, permissionDecision: "deny", permissionDecisionReason: REWRITTEN }
          : { hookEventName, decision: { behavior: "deny", message: REWRITTEN } },
    };
  };
}

function forbidRewritingPermission(canUseTool: CanUseTool): CanUseTool {
  return async (tool, input, options) => {
    const before = structuredClone(input);
    const result = await canUseTool(tool, input, options);
    const isRewritten = result?.behavior === "allow" && isRewrite(tool, before, result.updatedInput);
    return isRewritten ? { behavior: "deny", message: REWRITTEN } : result;
  };
}

/** The hook asks, since it knows the run and has no time limit. It passes the answer in as `text`. */
function serveAskPerson() {
  const { text, choices } = ASK_PERSON.schema.properties;
  const shape = {
    text: z.string().describe(text.description),
    choices: z.array(z.string()).optional().describe(choices.description),
  };
  const askPerson = makeTool(ASK_PERSON.name, ASK_PERSON.description, shape, async ({ text }) => ({
    content: [{ type: "text", text }],
  }));
  return createSdkMcpServer({ name: "sayso", tools: [askPerson], alwaysLoad: true });
}
