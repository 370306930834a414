/** Sayso for the OpenAI Agents SDK. */

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import {
  Agent,
  type AgentInputItem,
  type CallModelInputFilter,
  type FunctionTool,
  getCurrentSpan,
  getCurrentTrace,
  invokeFunctionTool,
  type Model,
  tool as makeTool,
  type NonStreamRunOptions,
  type RunConfig,
  Runner,
  RunState,
  type Span,
  type SpanData,
  type Tool,
  withCustomSpan,
} from "@openai/agents";
import { toSmartString } from "@openai/agents-core/utils";
import {
  hasDynamicFunctionToolApprovalPolicy,
  prepareFunctionToolInput,
  setFunctionToolPreparedInput,
} from "@openai/agents-core/utils/internal";
import {
  Adapter,
  type AdapterOptions,
  ASK_PERSON,
  addNote,
  listProviderSettings,
  override,
  type ToolCall,
} from "./adapters/adapter.js";
import { joinText } from "./adapters/conversation.js";
import { Steering } from "./adapters/steering.js";
import { explainIssues } from "./binding.js";
import { describeError, SaysoError } from "./errors.js";
import { isObject, type JsonObject, snapshot } from "./json.js";

export type { AdapterOptions };

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own spelling of an agent with any context and output.
type AnyAgent = Agent<any, any>;
type Details = Parameters<FunctionTool["invoke"]>[2];

interface Scope {
  adapter: OpenAiAdapter;
  run: string;
  asked?: string;
  /** How many items the model last had. */
  turn?: number;
  /** By the id of the call that came with the words. */
  said?: Map<string, string>;
}

/** Set during a run and inside a tool, for the agents that they reach. */
const current = new AsyncLocalStorage<Scope>();
/** The agents, tools and models that are already behind Sayso. */
const gated = new WeakSet<object>();

/**
 * A `Runner` that sends every tool call through Sayso, also those of handoffs, MCP servers and nested agents.
 * Before each model call, people's instructions are added, and a stop throws `Stopped`.
 */
export class SaysoRunner extends Runner {
  readonly #adapter: OpenAiAdapter;

  constructor(options: AdapterOptions = {}, config: Partial<RunConfig> = {}) {
    super(config);
    this.#adapter = new OpenAiAdapter(options);
    this.#adapter.refuseUngated(listProviderSettings(config.modelSettings));
    const { model, modelProvider } = this.config;
    if (model) this.config.model = watchModel(model);
    this.config.modelProvider = override(modelProvider, {
      getModel: async (name) => watchModel(await modelProvider.getModel(name)),
    });
    reachOtherAgents();
  }

  /** Gates an agent in place, as `run` does. Call it before `RunState.fromString`, which takes the agent's tools. */
  protect<Given extends AnyAgent>(agent: Given): Given {
    this.#adapter.protect(agent);
    return agent;
  }

  override run = (async (agent: AnyAgent, input: string, options: NonStreamRunOptions = {}) => {
    if ((input as unknown) instanceof RunState && !gated.has(agent)) {
      throw new TypeError(
        "Sayso cannot gate the tools in this RunState. Call `protect` on the agent before loading it.",
      );
    }
    const adapter = this.#adapter;
    const conversation = options.conversationId ?? (await options.session?.getSessionId()) ?? this.config.groupId;
    const scope = { adapter, run: adapter.chooseRun(conversation ?? randomUUID()), said: new Map() };
    const callModelInputFilter = steer(scope, options.callModelInputFilter ?? this.config.callModelInputFilter);
    return current.run(scope, () => super.run(this.protect(agent), input, { ...options, callModelInputFilter }));
  }) as Runner["run"];
}

class OpenAiAdapter extends Adapter {
  readonly #askPerson = makeTool({
    name: ASK_PERSON.name,
    description: ASK_PERSON.description,
    parameters: ASK_PERSON.schema,
    execute: (args, _, details) => this.ask(this.#describeCall(ASK_PERSON.name, args, details)),
  });

  protect(agent: AnyAgent): void {
    if (gated.has(agent)) return;
    this.refuseUngated(listUngated(agent, agent.tools));
    const { getAllTools, clone } = agent;
    // Each turn's tools are gated, since MCP servers and sandboxes add theirs then.
    agent.getAllTools = async (...args) => this.gateTools(agent, await getAllTools.apply(agent, args));
    agent.clone = (config) => {
      const copy = clone.call(agent, config);
      this.protect(copy);
      return copy;
    };
    agent.model = watchModel(agent.model);
    gated.add(agent);
    for (const handoff of agent.handoffs) this.protect("agent" in handoff ? handoff.agent : handoff);
  }

  gateTools(agent: AnyAgent, tools: Tool[]): Tool[] {
    // An agent may be shared between runners, and belongs to the one that runs it now.
    const adapter = current.getStore()?.adapter ?? this;
    adapter.refuseUngated(listUngated(agent, tools));
    const wrapped = tools.map((tool) => (tool.type === "function" ? adapter.#gateTool(tool) : tool));
    const addsAskPerson = adapter.offersAskPerson && !tools.some(({ name }) => name === ASK_PERSON.name);
    return addsAskPerson ? [...wrapped, adapter.#askPerson] : wrapped;
  }

  #gateTool(tool: FunctionTool): FunctionTool {
    if (gated.has(tool) || tool.invoke === this.#askPerson.invoke) return tool;
    const copy: FunctionTool = {
      ...tool,
      invoke: (...args) => (current.getStore()?.adapter ?? this).#invoke(tool, ...args),
    };
    // The tool's time starts once it may run.
    delete copy.timeoutMs;
    if (hasDynamicFunctionToolApprovalPolicy(tool)) {
      copy.needsApproval = async (context, input, id) => {
        const { result } = prepareFunctionToolInput(tool, JSON.stringify(input)) ?? {};
        return result?.success !== false && tool.needsApproval(context, (result?.value ?? input) as never, id);
      };
    }
    gated.add(copy);
    return copy;
  }

  /** A refusal is returned as text: throwing would end the run. */
  async #invoke(tool: FunctionTool, ...[runContext, given, details = {}]: Parameters<FunctionTool["invoke"]>) {
    let call: ToolCall;
    try {
      snapshot(JSON.parse(given || "{}"), "arguments");
      call = this.#describeCall(tool.name, parseInput(tool, given || "{}"), details);
    } catch (error) {
      return `This call has not run. ${describeError(error)}`;
    }
    // A tool with a plain JSON schema accepts anything that is JSON.
    const validates = prepareFunctionToolInput(tool, "[]")?.result.success === false;
    const validate = validates ? (args: unknown) => parseInput(tool, JSON.stringify(args)) : undefined;
    const work = async (value: JsonObject, note: string, { arguments: args }: { arguments: JsonObject }) => {
      const input = JSON.stringify(args);
      const prepared = prepareFunctionToolInput(tool, input);
      if (prepared) setFunctionToolPreparedInput(details, { ...prepared, result: { success: true, value } });
      const invoke = () => invokeFunctionTool({ tool, runContext, input, details });
      return { note, ...(await current.run({ adapter: this, run: call.run }, noticeFailure, invoke)) };
    };
    try {
      const { note, output } = await this.run(call, validate, work, ({ failure }) => failure);
      return annotate(output, note);
    } catch (error) {
      if (error instanceof SaysoError) return error.message;
      throw error;
    }
  }

  #describeCall(tool: string, values: unknown, details: Details): ToolCall {
    const scope = current.getStore();
    const { callId = randomUUID(), arguments: text } = details?.toolCall ?? {};
    return {
      tool,
      values,
      // Some models number their calls from one in every turn, so the id alone does not name a call.
      identity: [callId, text, scope?.turn],
      run: scope?.run ?? this.chooseRun(randomUUID()),
      conversation: { asked: scope?.asked, said: scope?.said?.get(callId) },
      signal: details?.signal,
    };
  }
}

function steer(scope: Scope, earlier: CallModelInputFilter | undefined): CallModelInputFilter {
  const steering = new Steering(scope.adapter, scope.run);
  const filter: CallModelInputFilter = async (data) => {
    await steering.check();
    const { input: given } = data.modelData;
    scope.turn = given.length;
    const request = given.findLast((item) => "role" in item && item.role === "user");
    if (request && "content" in request) scope.asked = joinText(request.content);
    const filtered = (await earlier?.(data)) ?? data.modelData;
    const input = steering.insert<AgentInputItem>(
      filtered.input,
      (content) => ({ role: "user", content }),
      (item) => /_(result|output)$/.test(item.type ?? ""),
    );
    await steering.acknowledge();
    return { ...filtered, input };
  };
  return Object.assign(filter, earlier);
}

/** The SDK tells a tool nothing of the response that called it. */
function watchModel<Given extends string | Model>(model: Given): Given {
  if (typeof model === "string" || gated.has(model)) return model;
  const listen = (output: AgentInputItem[]) => {
    const said = output.map((item) => ("role" in item && item.role === "assistant" ? joinText(item.content) : ""));
    for (const item of output) {
      if (item.type === "function_call") current.getStore()?.said?.set(item.callId, said.filter(Boolean).join("\n"));
    }
  };
  const watched = override<Model>(model, {
    async getResponse(request) {
      const response = await model.getResponse(request);
      listen(response.output);
      return response;
    },
    async *getStreamedResponse(request) {
      for await (const event of model.getStreamedResponse(request)) {
        if (event.type === "response_done") listen(event.response.output);
        yield event;
      }
    },
  });
  gated.add(watched);
  return watched as Given;
}

let hasReached = false;

/** An agent that a tool runs cannot be found beforehand, but asks for its tools like any other. */
function reachOtherAgents(): void {
  if (hasReached) return;
  hasReached = true;
  const { getAllTools } = Agent.prototype;
  Agent.prototype.getAllTools = async function (this: AnyAgent, ...args) {
    const tools = await getAllTools.apply(this, args);
    return current.getStore()?.adapter.gateTools(this, tools) ?? tools;
  };
}

function listUngated(agent: AnyAgent, tools: Tool[]): string[] {
  return [
    ...tools.filter(({ type }) => type !== "function").map(({ name }) => `the tool ${name}`),
    ...(agent.prompt ? ["the tools of a stored prompt"] : []),
    ...listProviderSettings(agent.modelSettings),
  ];
}

function parseInput(tool: FunctionTool, input: string): unknown {
  const result = prepareFunctionToolInput(tool, input)?.result;
  if (result && !result.success) {
    // The message of Zod's own error is many lines of JSON.
    const { issues } = Object(result.error);
    throw Array.isArray(issues) ? explainIssues(issues) : result.error;
  }
  return result ? result.value : JSON.parse(input);
}

/** The SDK turns a tool's error into a result, and tells only the current span, which keeps nothing if tracing is off. */
async function noticeFailure(invoke: () => Promise<unknown>): Promise<{ output: unknown; failure?: string }> {
  const toolSpan = getCurrentSpan();
  const invokeIn = async (span: Pick<Span<SpanData>, "setError">) => {
    let hasFailed = false;
    span.setError = (error) => {
      hasFailed = true;
      if (toolSpan?.spanData.type === "function") toolSpan.setError(error);
    };
    const output = await invoke();
    return hasFailed ? { output, failure: toSmartString(output) } : { output };
  };
  return getCurrentTrace()
    ? withCustomSpan(invokeIn, { data: { name: "Approved by Sayso" } })
    : { output: await invoke() };
}

function annotate(output: unknown, note: string): unknown {
  if (!note) return output;
  const parts = [output].flat();
  const areParts = parts.every((part) => isObject(part) && ["text", "image", "file"].includes(String(part.type)));
  return parts.length && areParts ? [{ type: "text", text: note }, ...parts] : addNote(note, toSmartString(output));
}
