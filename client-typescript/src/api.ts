/** Sayso's routes. Anything but a well-formed answer from Sayso is `Unavailable`. */

import { setTimeout } from "node:timers/promises";
import { readQuestion, readRequest, readRunState } from "./answers.js";
import { ApiError, describeError, SaysoError, Stopped, Unavailable } from "./errors.js";
import { isObject, parse } from "./json.js";
import { nameRun } from "./options.js";
import { findKey, findUrl } from "./settings.js";
import { type Bodies, type Instruction, type Question, type Request, ROUTES } from "./wire.js";

const SUMMARY_LENGTH = 500;

export interface Connection {
  /** By default `SAYSO_URL`. */
  url?: string | undefined;
  /** By default `SAYSO_API_KEY`, or the contents of `SAYSO_API_KEY_FILE`. */
  apiKey?: string | undefined;
  /** How long an unreachable server is tried, 10 by default. Once it holds a request, it is tried while that is open. */
  retrySeconds?: number | undefined;
  /** Stands in for the global `fetch`, for instance to use a proxy. */
  fetch?: typeof fetch | undefined;
}

export interface Report {
  succeeded: boolean;
  summary?: string;
  /** A decimal, such as "1.25". */
  cost?: string;
}

interface Call<Operation extends keyof Bodies> {
  /** What the route's path names: a request, a question, an instruction or a run. */
  subject?: string;
  body?: Bodies[Operation];
  key?: string;
  waitSeconds?: number;
}

/** Reads the environment at each use, so that a module with guarded functions imports without a key. */
export class Api {
  readonly #connection: Connection;
  readonly #timeoutSeconds: number;
  readonly signal: AbortSignal | undefined;

  constructor(connection: Connection, signal?: AbortSignal, timeoutSeconds = 10) {
    this.#connection = connection;
    this.#timeoutSeconds = timeoutSeconds;
    this.signal = signal;
  }

  limit(signal: AbortSignal | undefined, timeoutSeconds?: number): Api {
    return new Api(this.#connection, signal, timeoutSeconds);
  }

  /** One try. `read` throws at an answer that is not the expected one. */
  async call<Operation extends keyof Bodies, Answer>(
    operation: Operation,
    call: Call<Operation>,
    read: (data: unknown) => Answer,
  ): Promise<Answer> {
    const { status, text } = await this.#send(operation, call);
    if (status !== 200 && status !== 201) throw this.#explain(status, text);
    try {
      return read(parse(text));
    } catch (error) {
      throw this.#unavailable(`the answer is not Sayso's: ${describeError(error)}`);
    }
  }

  /** Tries again while Sayso is unavailable, so every try must be safe to repeat. */
  async persist<Answer>(makeTry: () => Promise<Answer>, forSeconds = 0): Promise<Answer> {
    const giveUpAt = readClock() + Math.max(forSeconds, this.#connection.retrySeconds ?? 10);
    for (let pauseSeconds = 0.1; ; pauseSeconds = Math.min(pauseSeconds * 2, 2)) {
      try {
        return await makeTry();
      } catch (error) {
        if (!(error instanceof Unavailable && readClock() < giveUpAt)) throw error;
      }
      await this.sleep(Math.min(pauseSeconds, giveUpAt - readClock()));
    }
  }

  async sleep(seconds: number): Promise<void> {
    await setTimeout(Math.max(1, seconds * 1000), null, { signal: this.signal }).catch(() => {
      throw this.signal?.reason;
    });
  }

  about<Operation extends keyof Bodies>(operation: Operation, call: Call<Operation>): Promise<Request> {
    return this.call(operation, call, (data) => requireId(readRequest(data), call.subject));
  }

  aboutQuestion<Operation extends keyof Bodies>(operation: Operation, call: Call<Operation>): Promise<Question> {
    return this.call(operation, call, (data) => requireId(readQuestion(data), call.subject));
  }

  report(requestId: string, { succeeded, summary, cost }: Report): Promise<Request> {
    const body = {
      status: succeeded ? ("succeeded" as const) : ("failed" as const),
      summary: summary ? toPlainText(summary.slice(0, SUMMARY_LENGTH)) : undefined,
      cost,
    };
    return this.persist(() => this.about("report_outcome", { subject: requestId, body }));
  }

  cancel(requestId: string, reason: string): Promise<Request> {
    return this.about("cancel_request", { subject: requestId, body: { reason } });
  }

  async check(run: string): Promise<Instruction[]> {
    const { state, instructions } = await this.call("check_run", { subject: nameRun(run) }, readRunState);
    if (state === "stopped") throw new Stopped("A person stopped this run. Do nothing more.");
    return instructions;
  }

  async acknowledge(instructionId: string): Promise<void> {
    await this.call("acknowledge_instruction", { subject: instructionId }, Boolean);
  }

  async #send<Operation extends keyof Bodies>(operation: Operation, call: Call<Operation>) {
    this.signal?.throwIfAborted();
    const { url, apiKey, fetch: send = fetch } = this.#connection;
    const [method, path] = ROUTES[operation];
    const query = call.waitSeconds === undefined ? "" : `?wait=${call.waitSeconds}`;
    const address = findUrl(url) + path.replace(/\{\w+\}/, call.subject ?? "") + query;
    const headers = {
      Authorization: `Bearer ${findKey(apiKey)}`,
      "Content-Type": "application/json",
      ...(call.key && { "Idempotency-Key": call.key }),
    };
    // Not AbortSignal.timeout: inside AbortSignal.any, Node 20 can collect it before it fires.
    const ending = new AbortController();
    const end = () => ending.abort(new Error("it timed out"));
    const timer = globalThis.setTimeout(end, (this.#timeoutSeconds + (call.waitSeconds ?? 0)) * 1000);
    this.signal?.addEventListener("abort", end);
    try {
      const body = call.body ? JSON.stringify(call.body) : null;
      const response = await send(address, { method, headers, body, redirect: "manual", signal: ending.signal });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      this.signal?.throwIfAborted();
      throw this.#unavailable(describeError((error instanceof Error && error.cause) || error) || "no connection");
    } finally {
      clearTimeout(timer);
      this.signal?.removeEventListener("abort", end);
    }
  }

  #explain(status: number, text: string): SaysoError {
    if (status >= 300 && status < 400) {
      return this.#unavailable(`HTTP ${status}, a redirect; set SAYSO_URL to the final address`);
    }
    const problem = readProblem(text);
    // A proxy in front of a restarting server answers in its own ways, 404 among them.
    if (!problem) return this.#unavailable(`HTTP ${status}`);
    const { code, detail, request } = problem;
    if (status === 429 || status < 400 || status >= 500) return this.#unavailable(`HTTP ${status}: ${detail}`);
    return new ApiError(`Sayso turned this down (${code}): ${detail}`, status, code, request);
  }

  #unavailable(why: string): Unavailable {
    return new Unavailable(
      `Sayso is not answering at ${findUrl(this.#connection.url)} (${why}), and nothing may run without it. ` +
        "A person should check that `sayso serve` is running there, or correct SAYSO_URL.",
    );
  }
}

function readProblem(text: string) {
  try {
    const problem = parse(text);
    if (!isObject(problem) || typeof problem.code !== "string" || typeof problem.detail !== "string") return null;
    const request = problem.request ? readRequest(problem.request) : undefined;
    return { code: problem.code, detail: problem.detail, request };
  } catch {
    return null;
  }
}

function requireId<Held extends { id: string }>(held: Held, id: string | undefined): Held {
  if (id && held.id !== id) throw new TypeError("it is about another request");
  return held;
}

/** Sayso refuses NUL and half of a surrogate pair, which a cut can leave. */
export function toPlainText(text: string): string {
  return text.replaceAll("\0", " ").replace(/\p{Surrogate}/gu, "?");
}

export function readClock(): number {
  return performance.now() / 1000;
}

/** For bookkeeping whose failure must not hide a tool's own result. */
export async function quietly(work: Promise<unknown>, what: string): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!(error instanceof SaysoError)) throw error;
    const isSettled = error instanceof ApiError && ["outcome_reported", "not_open"].includes(error.code);
    if (!isSettled) warn(`Could not ${what}: ${error.message}`);
  }
}

export function warn(message: string): void {
  process.emitWarning(message, "SaysoWarning");
}
