/** A gate for your own tests, with no server. */

import { randomUUID } from "node:crypto";
import { Gate } from "./gate.js";
import { digest, isObject, type JsonObject, same, snapshot } from "./json.js";
import type { Options } from "./options.js";
import type { AskPerson, Instruction, Outcome, Question, Reason, Redeem, Request, Submit } from "./wire.js";

const URL_BASE = "http://sayso.invalid";

type Decision = Pick<Request, "status" | "cause" | "message"> & Partial<Request>;

/**
 * Decides at once, as you tell it, and denies the rest. In `tool`, `*` stands for anything; the latest match wins.
 * It fakes only the server, so your code meets the real client, with its errors and its rules for replays.
 */
export class FakeGate extends Gate {
  readonly #server: FakeServer;

  constructor(options: Options = {}) {
    const server = new FakeServer();
    super({ ...options, url: URL_BASE, apiKey: "fake", retrySeconds: 0, fetch: server.fetch });
    this.#server = server;
  }

  /** Everything submitted, in order, as it now stands. */
  get requests(): Request[] {
    return structuredClone([...this.#server.requests.values()]);
  }

  /** Everything asked, in order. */
  get questions(): Question[] {
    return structuredClone([...this.#server.questions.values()]);
  }

  approve(tool = "*", comment = ""): void {
    this.#decide(tool, { status: "approved", cause: "person", comment, message: `Approved. ${comment}`.trim() });
  }

  /** Approves the call with `args` in place of its own. */
  edit(tool: string, args: object): void {
    const message = `A person edited the arguments to ${JSON.stringify(args)}.`;
    const edit = { arguments: snapshot(args, "arguments"), edited: true };
    this.#decide(tool, { status: "approved", cause: "person", message, ...edit });
  }

  reject(tool = "*", reason = ""): void {
    const message = `A person rejected this call. ${reason}`.trim();
    this.#decide(tool, { status: "rejected", cause: "person", comment: reason, message });
  }

  expire(tool = "*"): void {
    this.#decide(tool, { status: "expired", cause: "timeout", message: "Nobody decided in time." });
  }

  /** Returns the call with a reviewer's question. */
  sendBack(tool: string, question: string): void {
    const message = `A person has a question about this call, so it has not run. Their question: ${question}`;
    this.#decide(tool, { status: "cancelled", cause: "asked", comment: question, message });
  }

  /** Answers the questions whose text matches `to`. Any other expires. */
  answer(text: string, to = "*"): void {
    this.#server.answers.push([to, text]);
  }

  /** Stops every run. */
  stop(): void {
    this.#server.isStopped = true;
  }

  steer(text: string, author = "supervisor"): void {
    this.#server.instructions.push({ id: randomUUID(), text, author, created_at: new Date().toISOString() });
  }

  /** Answers for `gate` during `work`, also in the functions that it already guards. */
  async replacing<Result>(gate: Gate, work: () => Result): Promise<Awaited<Result>> {
    const real = gate.api;
    gate.api = this.api;
    try {
      return await work();
    } finally {
      gate.api = real;
    }
  }

  #decide(tool: string, decision: Decision): void {
    this.#server.decisions.push([tool, decision]);
  }
}

const STOPPED = { cause: "stopped", message: "A person stopped this agent." } as const;

class FakeServer {
  readonly decisions: [string, Decision][] = [];
  readonly answers: [string, string][] = [];
  readonly requests = new Map<string, Request>();
  readonly questions = new Map<string, Question>();
  instructions: Instruction[] = [];
  isStopped = false;
  readonly #submitted = new Map<string, Submit>();

  readonly fetch: typeof fetch = async (url, init) => {
    const [kind, id = "", action] = new URL(String(url)).pathname.split("/").slice(3);
    const body = JSON.parse(String(init?.body ?? "{}"));
    const newId = digest(new Headers(init?.headers).get("Idempotency-Key")).slice(0, 32);
    const request = this.requests.get(id);
    let answer: object;
    if (request) answer = this.#change(request, action, body);
    else if (kind === "requests") answer = this.#submit(newId, body);
    else if (kind === "questions") answer = this.#ask(newId, body);
    else {
      this.instructions = this.instructions.filter((instruction) => instruction.id !== id);
      answer = { state: this.isStopped ? "stopped" : "active", instructions: this.instructions };
    }
    return Response.json(answer, { status: "code" in answer ? 409 : 200 });
  };

  #submit(id: string, body: Submit): object {
    const { tool, arguments: args } = this.#submitted.get(id) ?? body;
    const request = this.requests.get(id) ?? this.#open(id, body);
    if (tool === body.tool && same(args, body.arguments)) return request;
    return { code: "idempotency_conflict", detail: "This key was used for another call.", request };
  }

  #open(id: string, { attempt: _, ...body }: Submit): Request {
    const denial = { status: "denied", cause: "policy", message: `The fake gate has no answer for ${body.tool}.` };
    const request = {
      ...describeHeld(id),
      ...{ risk: "medium", edited: false, proceed: false, outcome: null, instructions: [], findings: [] },
      ...{ reason: "", comment: "", context: {} },
      ...body,
      ...(this.isStopped ? { status: "denied", ...STOPPED } : (findLatest(this.decisions, body.tool) ?? denial)),
    } as Partial<Request> as Request;
    this.#submitted.set(id, body);
    this.requests.set(id, request);
    return request;
  }

  #change(request: Request, action: string | undefined, body: Outcome & Reason & Redeem): object {
    if (!action) return request;
    if (action === "outcome") {
      request.outcome ??= body as Request["outcome"];
      return request;
    }
    if (request.status !== "approved") {
      return { code: action === "cancel" ? "not_open" : "not_approved", detail: "It is settled." };
    }
    if (action === "cancel") {
      const message = "The agent withdrew this call.";
      return Object.assign(request, { status: "cancelled", cause: "agent", message, comment: body.reason ?? "" });
    }
    if (!stillHolds(request.facts, body.facts)) {
      Object.assign(request, { status: "cancelled", cause: "facts_changed", message: "The facts changed." });
      return { code: "facts_changed", detail: request.message };
    }
    request.status = "redeemed";
    return { ...request, proceed: true };
  }

  #ask(id: string, body: AskPerson): Question {
    const answer = findLatest(this.answers, body.text);
    const message = `A person answered. The answer approves no call. They said: ${answer}`;
    const settled =
      answer === undefined
        ? { status: "expired", cause: "timeout", message: "Nobody answered in time.", answer: null }
        : { status: "answered", cause: "person", message, answer };
    const ending = this.isStopped ? { status: "cancelled", ...STOPPED, answer: null } : settled;
    const question = this.questions.get(id) ?? ({ ...describeHeld(id), ...body, ...ending } as Question);
    this.questions.set(id, question);
    return question;
  }
}

function describeHeld(id: string) {
  return { id, url: `${URL_BASE}/requests/${id}/`, run: null, expires_at: new Date().toISOString() };
}

function findLatest<Value>(rules: [string, Value][], text: string): Value | undefined {
  const toPattern = (glob: string) => glob.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*");
  return rules.findLast(([glob]) => new RegExp(`^${toPattern(glob)}$`, "s").test(text))?.[1];
}

function stillHolds(reviewed: unknown, fresh: unknown): boolean {
  if (isObject(reviewed) && isObject(fresh) && typeof reviewed.$count === "number") {
    return Number(fresh.$count) <= Number(reviewed.$at_most ?? reviewed.$count + Math.ceil(reviewed.$count / 10));
  }
  if (!(isObject(reviewed) && isObject(fresh)) && !(Array.isArray(reviewed) && Array.isArray(fresh))) {
    return reviewed === fresh;
  }
  const names = Object.keys(reviewed);
  return (
    names.length === Object.keys(fresh).length &&
    names.every((name) => stillHolds((reviewed as JsonObject)[name], (fresh as JsonObject)[name]))
  );
}
