/** A model's tool call, as every adapter puts it to Sayso. */

import { describeDecision } from "../answers.js";
import { quietly, warn } from "../api.js";
import { Asking } from "../asking.js";
import { Authorization } from "../authorization.js";
import { bind, type Validator } from "../binding.js";
import { ApiError, SaysoError, Unavailable } from "../errors.js";
import { enclosing, Gate, reporting } from "../gate.js";
import { digest, isObject, type JsonObject } from "../json.js";
import { combine, nameRun, type Options } from "../options.js";
import { ABANDONED } from "../waiting.js";
import type { AskPerson, Instruction, Request } from "../wire.js";
import { type Conversation, quote } from "./conversation.js";

const SUPERSEDED = "The values that the tool would get have changed.";
const PROVIDER_TOOL_SETTINGS = /^(tools|mcp_?servers|web_?search_?options|search_?parameters)$/i;

export const ASK_PERSON = {
  name: "ask_person",
  description:
    "Asks a person a question, and waits for the answer. Use it when you need a fact or a choice that you cannot " +
    "find out yourself. Do not use it to get permission: an answer approves nothing, and a call that needs " +
    "approval is put to a person anyway. The question may be sent by e-mail or chat, so put no secret in it.",
  schema: {
    type: "object" as const,
    properties: {
      text: { type: "string" as const, description: "The question, with what a stranger needs to answer it." },
      choices: {
        type: "array" as const,
        items: { type: "string" as const },
        description: "Up to 20 short answers to offer, or none. The person may still write their own.",
      },
    },
    required: ["text" as const, "choices" as const],
    additionalProperties: false as const,
  },
};

export interface AdapterOptions extends Omit<Options, "key" | "waitSeconds"> {
  /** By default, one that reads SAYSO_URL and SAYSO_API_KEY. */
  gate?: Gate | undefined;
  /** Gives the model the tool `ask_person`. */
  askPerson?: boolean | undefined;
  /** Unless this is false, the reviewer sees the person's last request and the model's words. */
  sendConversation?: boolean | undefined;
  /** Lets tools that Sayso cannot hold run unasked and unlogged. Otherwise they are a `TypeError`. */
  allowUngated?: boolean | undefined;
}

export interface ToolCall {
  tool: string;
  /** What the tool would get: the model's arguments after the tool's own validation. */
  values: unknown;
  /** What tells this call from every other in its run, and stays the same in a replay. */
  identity: unknown[];
  run: string;
  conversation: Conversation;
  signal?: AbortSignal | undefined;
  /** What the adapter measured, beside the user's own facts. */
  facts?: JsonObject;
}

export class Adapter {
  readonly gate: Gate;
  readonly offersAskPerson: boolean;
  readonly #sendConversation: boolean;
  readonly #allowUngated: boolean;
  readonly #options: Options;

  constructor({ gate, askPerson, sendConversation, allowUngated, ...options }: AdapterOptions) {
    this.gate = gate ?? new Gate();
    this.offersAskPerson = askPerson ?? false;
    this.#sendConversation = sendConversation ?? true;
    this.#allowUngated = allowUngated ?? false;
    this.#options = combine(options);
  }

  /** `own` is the framework's name for the conversation. */
  chooseRun(own: string): string {
    return this.gate.choose(this.#options).run || own;
  }

  refuseUngated(names: string[]): void {
    if (!names.length || this.#allowUngated) return;
    throw new TypeError(
      `Sayso cannot gate ${names.join(", ")}. Use tools that run in this process, or put MCP servers behind ` +
        "`sayso-client mcp`, and pass allowUngated: true to accept what remains.",
    );
  }

  async authorize(call: ToolCall): Promise<Request> {
    const authorization = new CallAuthorization(this.gate.api, call.tool, call.values, this.#describe(call));
    return authorization.settle({ resumable: false });
  }

  /** Runs `work` once with the approved values, and with what the model must be told beside the result. */
  async run<Result>(
    call: ToolCall,
    validate: Validator | undefined,
    work: (values: JsonObject, note: string, request: Request) => Promise<Result>,
    findFailure?: (result: Result) => string | undefined,
  ): Promise<Result> {
    const request = await this.authorize(call);
    const runBound = async () => work(await bind(request, call.values, validate), describeDecision(request), request);
    return reporting(this.gate.api, request, runBound, findFailure);
  }

  /** Answers a call of `ask_person` with the text for the model. */
  async ask(call: ToolCall): Promise<string> {
    const { text, choices } = Object(call.values) as AskPerson;
    const asking = new Asking(this.gate.api, text, choices, this.#describe(call));
    try {
      return (await asking.settle({ resumable: false })).message;
    } catch (error) {
      if (error instanceof SaysoError) return error.message;
      throw error;
    }
  }

  /** The check between steps. While Sayso is away the model may go on, since no tool can run. */
  async checkRun(run: string): Promise<Instruction[]> {
    try {
      return await this.gate.api.check(run);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      warn(error.message);
      return [];
    }
  }

  /** A nested agent leaves instructions unacknowledged, so that its parent hears them too. */
  async acknowledge(run: string, instructionIds: string[]): Promise<void> {
    if (enclosing.getStore()?.run === nameRun(run)) return;
    await quietly(Promise.all(instructionIds.map((id) => this.gate.api.acknowledge(id))), "acknowledge an instruction");
  }

  #describe({ tool, identity, run, conversation, signal, facts: own }: ToolCall): Options {
    const options = this.gate.choose(this.#options, { run, signal, key: digest(run, tool, ...identity) });
    const { facts } = options;
    // A nested agent's prompt was written by a model, and must not pass for the person's request.
    const outer = enclosing.getStore();
    const asked = outer ? String(outer.context.user_asked ?? "") : conversation.asked;
    return {
      ...options,
      context: { ...(this.#sendConversation && quote({ ...conversation, asked })), ...options.context },
      facts: async (...call) => ({ ...own, ...(typeof facts === "function" ? await facts(...call) : facts) }),
    };
  }
}

/** A run may come back to a call that it had abandoned, and with other values, if a default is a new id or the time. */
class CallAuthorization extends Authorization {
  protected override async submit(): Promise<Request> {
    for (;;) {
      const request = await super.submit().catch((error) => this.#supersede(error));
      if (request.cause !== "agent" || ![ABANDONED, SUPERSEDED].includes(request.comment)) return request;
      this.key = `withdrawn:${request.id}`;
    }
  }

  async #supersede(error: unknown): Promise<Request> {
    const earlier = error instanceof ApiError && error.code === "idempotency_conflict" && error.request;
    if (!earlier) throw error;
    if (earlier.status === "pending" || earlier.status === "approved") return this.api.cancel(earlier.id, SUPERSEDED);
    if (earlier.cause === "agent") return { ...earlier, proceed: false };
    this.key = this.chooseNextKey(earlier);
    return this.submit();
  }
}

/** Finds, in a model's settings, those that have its provider run tools. */
export function listProviderSettings(settings: unknown): string[] {
  return Object.entries(isObject(settings) ? settings : {}).flatMap(([name, value]) => {
    if (!PROVIDER_TOOL_SETTINGS.test(name)) return listProviderSettings(value);
    return value && !(Array.isArray(value) && !value.length) ? [`the provider's ${name}`] : [];
  });
}

/** `target` with some members replaced. The rest still run on `target`, which may have private fields. */
export function override<Target extends object>(target: Target, members: Partial<Target>): Target {
  return new Proxy(target, {
    get(_, name) {
      if (Object.hasOwn(members, name)) return members[name as keyof Target];
      const member = Reflect.get(target, name);
      return typeof member === "function" && name !== "constructor" ? member.bind(target) : member;
    },
  });
}

export function addNote(note: string, text: string): string {
  return note ? `${note}\n\n${text}` : text;
}
