/** Sayso for LangChain agents. */

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  type ToolCall as ModelCall,
  ToolMessage,
} from "@langchain/core/messages";
import { tool as makeTool, StructuredTool, type ToolRunnableConfig } from "@langchain/core/tools";
import { Validator as JsonValidator } from "@langchain/core/utils/json_schema";
import { createMiddleware } from "langchain";
import {
  Adapter,
  type AdapterOptions,
  ASK_PERSON,
  addNote,
  listProviderSettings,
  override,
  type ToolCall,
} from "./adapters/adapter.js";
import type { Conversation } from "./adapters/conversation.js";
import { describeInstruction } from "./answers.js";
import { isSchema, type Validator, validateWith } from "./binding.js";
import { SaysoError } from "./errors.js";
import { isInterruption } from "./gate.js";
import { isObject, snapshot } from "./json.js";

export type { AdapterOptions };

const INSTRUCTION_PREFIX = "sayso-instruction-";

type Config = ToolRunnableConfig & { state?: { messages?: BaseMessage[] } };

/** Set while a tool call is handled: for the tools of later middleware, and of agents that a tool runs. */
const current = new AsyncLocalStorage<{ adapter: LangChainAdapter; run: string }>();
const approvedCalls = new WeakSet<ModelCall>();

const askPerson = makeTool(
  () => {
    throw new TypeError("ask_person works only behind Sayso's middleware.");
  },
  { ...ASK_PERSON },
);

/**
 * Sends every tool call through Sayso, also those of agents that a tool runs. Before each model call,
 * people's instructions are added, a stop throws `Stopped`, and a tool that runs elsewhere is a `TypeError`.
 */
export function saysoMiddleware(options: AdapterOptions = {}) {
  const adapter = new LangChainAdapter(options);
  const nameRun = (messages: BaseMessage[], { configurable }: { configurable?: { thread_id?: string } }) =>
    adapter.chooseRun(String(configurable?.thread_id ?? messages[0]?.id ?? randomUUID()));
  reachOtherTools();

  return createMiddleware({
    name: "Sayso",
    tools: adapter.offersAskPerson ? [askPerson] : [],

    async beforeModel(state, runtime) {
      const instructions = await adapter.checkRun(nameRun(state.messages, runtime));
      const messages = instructions.map(
        (each) => new HumanMessage({ id: INSTRUCTION_PREFIX + each.id, content: describeInstruction(each) }),
      );
      return messages.length ? { messages } : undefined;
    },

    async wrapModelCall(request, handler) {
      const ungated = request.tools.filter((tool) => !canGate(tool)).map(nameTool);
      adapter.refuseUngated([...ungated, ...listProviderSettings(request.modelSettings)]);
      const response = await handler(request);
      await adapter.acknowledge(
        nameRun(request.state.messages, request.runtime),
        listNewInstructions(request.messages),
      );
      return response;
    },

    // The gate stands at the tool, where the call is final whatever middleware follows.
    wrapToolCall(request, handler) {
      const run = nameRun(request.state.messages, request.runtime);
      const { tool } = request;
      if (tool && !canGate(tool)) adapter.refuseUngated([nameTool(tool)]);
      const invoke = (call: ModelCall, config: Config) => adapter.invoke(tool as StructuredTool, call, config, run);
      const gated = canGate(tool) ? override<object>(tool, { invoke }) : tool;
      return current.run({ adapter, run }, () => handler({ ...request, tool: gated as typeof tool }));
    },
  });
}

class LangChainAdapter extends Adapter {
  async invoke(tool: StructuredTool, given: ModelCall, config: Config, run: string): Promise<unknown> {
    const messages = config.state?.messages ?? [];
    const turn = messages.findLast(AIMessage.isInstance);
    const validate = findValidator(tool);
    let told = "";
    try {
      const args = snapshot(given.args, "arguments");
      const call: ToolCall = {
        tool: tool.name,
        values: args,
        // Some models number their calls from one in every turn, so the id alone does not name a call.
        identity: [turn?.id, given.id ?? randomUUID(), args],
        run,
        conversation: readConversation(messages, given),
        signal: config.signal,
      };
      if (tool === askPerson) return answer(given, await this.ask(call), "success");
      call.values = await validate(args);
      const result = await this.run(
        call,
        validate,
        (values, note, request) => {
          told = note;
          const approved = { ...given, args: request.edited ? request.arguments : args };
          approvedCalls.add(approved);
          return pin(tool, values).invoke(approved, config);
        },
        (result) => (ToolMessage.isInstance(result) && result.status === "error" ? result.text : undefined),
      );
      return annotate(result, told, given);
    } catch (error) {
      if (isInterruption(error) || config.signal?.aborted) throw error;
      // LangChain gives a tool's error to the model, but ends the run with one that has passed through middleware.
      return answer(given, addNote(told, error instanceof SaysoError ? error.message : String(error)), "error");
    }
  }
}

let hasReached = false;

/** A subagent cannot be found beforehand, but invokes its tools like any other agent. */
function reachOtherTools(): void {
  if (hasReached) return;
  hasReached = true;
  const { invoke } = StructuredTool.prototype;
  StructuredTool.prototype.invoke = function (this: StructuredTool, input: ModelCall, config: Config = {}) {
    const scope = current.getStore();
    if (!scope || input?.type !== "tool_call" || approvedCalls.has(input)) return invoke.call(this, input, config);
    return scope.adapter.invoke(this, input, config, scope.run);
  } as typeof invoke;
}

function canGate(tool: unknown): tool is StructuredTool {
  return "_call" in Object(tool);
}

function nameTool(tool: object): string {
  const { name, type } = tool as { name?: string; type?: string };
  return `the tool ${name ?? type ?? Object.keys(tool).join(" ")}`;
}

function findValidator({ schema }: StructuredTool): Validator {
  return async (args) => {
    if (isSchema(schema)) {
      const values = await validateWith(schema)(args);
      // A tool that takes one string is called with an object around it.
      return isObject(values) ? values : args;
    }
    const { valid, errors } = new JsonValidator(structuredClone(schema) as object).validate(args);
    if (!valid) throw new TypeError(errors.map(({ error }) => error).join(" "));
    return args;
  };
}

/** The tool parses its arguments again, and a default such as a new id would then differ from the approved one. */
function pin(tool: StructuredTool, values: object): StructuredTool {
  const { _call } = tool as unknown as { _call: (...args: unknown[]) => unknown };
  const value = (parsed: unknown, ...rest: unknown[]) => _call.call(tool, isObject(parsed) ? values : parsed, ...rest);
  return Object.create(tool, { _call: { value } });
}

function answer(call: ModelCall, content: string, status: "success" | "error"): ToolMessage {
  return new ToolMessage({ tool_call_id: call.id ?? "", name: call.name, content, status });
}

/** A tool that returns a `Command` has its message among the command's updates. */
function annotate(result: unknown, note: string, call: ModelCall): unknown {
  const updates: unknown = Object(result).update?.messages;
  const message = [result, updates]
    .flat()
    .find((each) => ToolMessage.isInstance(each) && each.tool_call_id === call.id);
  if (note && ToolMessage.isInstance(message)) {
    const { content } = message;
    message.content = typeof content === "string" ? addNote(note, content) : [{ type: "text", text: note }, ...content];
    message.lc_kwargs.content = message.content; // What a checkpoint keeps.
  }
  return result;
}

/** Instructions and summaries have a person's type too. */
function readConversation(messages: BaseMessage[], call: ModelCall): Conversation {
  const request = messages.findLast(
    (each) => HumanMessage.isInstance(each) && !isInstruction(each) && !("lc_source" in each.additional_kwargs),
  );
  const turn = messages.findLast(AIMessage.isInstance);
  return { asked: request?.text, said: turn?.tool_calls?.some(({ id }) => id === call.id) ? turn.text : "" };
}

function isInstruction(message: BaseMessage): boolean {
  return message.id?.startsWith(INSTRUCTION_PREFIX) ?? false;
}

function listNewInstructions(messages: BaseMessage[]): string[] {
  const sinceLastTurn = messages.slice(messages.findLastIndex(AIMessage.isInstance) + 1);
  return sinceLastTurn.filter(isInstruction).map(({ id = "" }) => id.slice(INSTRUCTION_PREFIX.length));
}
