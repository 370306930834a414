/** Takes one tool call from its submission to `proceed`, or to the error that says why not. */

import { randomUUID } from "node:crypto";
import { readRequest } from "./answers.js";
import { type Api, quietly } from "./api.js";
import { ApiError, describeError, explainRefusal, SaysoError, StillPending, Unavailable } from "./errors.js";
import { type JsonObject, same, snapshot, toJson } from "./json.js";
import { nameRun, type Options } from "./options.js";
import { ABANDONED, Waiter } from "./waiting.js";
import type { Request, Submit } from "./wire.js";

const SETTLED_CODES = ["not_approved", "already_redeemed", "facts_changed"];

export class Authorization extends Waiter<Request> {
  readonly #tool: string;
  readonly #asked: JsonObject;
  readonly #attempt = randomUUID();
  #arguments: JsonObject;
  #request: Request | undefined;
  #unanswered: Submit | undefined;
  #factsChanged = false;

  constructor(api: Api, tool: string, args: unknown, options: Options) {
    super(api, options);
    this.#tool = tool;
    this.#asked = this.#arguments = snapshot(args, "arguments");
  }

  protected async pursue(): Promise<Request> {
    try {
      while (!this.#request?.proceed) this.#request = await this.#advance(this.#request);
    } catch (error) {
      if (error instanceof SaysoError && !error.request?.edited) error.message = this.#mentionEdit(error.message);
      throw error;
    }
    const request = this.#request;
    // A successor starts from the edited arguments, so Sayso does not know it as an edit.
    if (request.edited || same(request.arguments, this.#asked)) return request;
    return { ...request, edited: true, message: this.#mentionEdit(request.message) };
  }

  async #advance(request: Request | undefined): Promise<Request | undefined> {
    if (!request) {
      this.#request = await this.submit();
      if (this.#request.status === "pending") await this.options.onPending?.(this.#request);
      return this.#request;
    }
    if (request.status === "pending") return this.wait(request);
    if (request.status === "approved") return this.persist(request, () => this.#redeem(request));
    this.key = this.chooseNextKey(request);
    this.#arguments = snapshot(request.arguments, "arguments");
    return undefined;
  }

  /** A call that needs nobody is redeemed in the round trip that submits it. */
  protected async submit(): Promise<Request> {
    const { reason, impact, context, attachments, environment, risk, run, onBehalfOf, timeoutSeconds } = this.options;
    const details = { reason, impact, context, attachments, environment, risk, run: run ? nameRun(run) : undefined };
    const body = {
      ...snapshot({ ...details, on_behalf_of: onBehalfOf, timeout_seconds: timeoutSeconds }, "options"),
      tool: this.#tool,
      arguments: this.#arguments,
      facts: await this.#measure(this.#arguments),
    };
    this.api.signal?.throwIfAborted();
    this.#unanswered = body;
    try {
      return await this.api.persist(() => this.#send(this.api, { ...body, attempt: this.#attempt }));
    } finally {
      if (!this.api.signal?.aborted) this.#unanswered = undefined;
    }
  }

  #send(api: Api, body: Submit): Promise<Request> {
    return api.call("submit_request", { body, key: this.key }, (data) => {
      const request = readRequest(data);
      if (request.tool !== this.#tool || (request.proceed && !same(request.arguments, this.#arguments))) {
        throw new TypeError("it is about another call");
      }
      return request;
    });
  }

  protected async read(held: Request, waitSeconds: number): Promise<Request> {
    return { ...(await this.api.about("get_request", { subject: held.id, waitSeconds })), proceed: false };
  }

  protected explainWait(request: Request): StillPending {
    return new StillPending(`This call has not run: it is waiting for a person at ${request.url}`, { request });
  }

  async #redeem(request: Request): Promise<Request> {
    await this.#refuseInexactEdit(request);
    const facts = await this.#measure(request.arguments);
    const body = { tool: this.#tool, arguments: request.arguments, facts, attempt: this.#attempt };
    let answer: Request;
    try {
      answer = await this.api.about("redeem_request", { subject: request.id, body });
    } catch (error) {
      if (!(error instanceof ApiError && SETTLED_CODES.includes(error.code))) throw error;
      const latest = await this.read(request, 0);
      if (latest.status === "approved") throw error;
      return latest;
    }
    if (!(answer.proceed && answer.tool === this.#tool && same(answer.arguments, request.arguments))) {
      throw new Unavailable("Sayso's answer did not confirm the approved call, so it may not run.", { request });
    }
    return answer;
  }

  async #refuseInexactEdit(request: Request): Promise<void> {
    try {
      toJson(request.arguments);
    } catch (error) {
      const message = `A person edited this call, and it has not run: ${describeError(error)}.`;
      await quietly(this.api.cancel(request.id, message), "withdraw the request");
      throw new SaysoError(message, { request });
    }
  }

  async #measure(args: JsonObject): Promise<JsonObject> {
    const { facts = {} } = this.options;
    return snapshot(typeof facts === "function" ? await facts(this.#tool, structuredClone(args)) : facts, "facts");
  }

  /** Keys that follow from a request's id lead every replay to the same successor. */
  protected chooseNextKey(request: Request): string {
    const { reason, retryFailed } = this.options;
    if (request.cause === "facts_changed" && !this.#factsChanged) {
      this.#factsChanged = true;
      return `facts-changed:${request.id}`;
    }
    if (request.cause === "asked" && reason && reason !== request.reason) return `asked:${request.id}`;
    if (request.status === "redeemed" && request.risk === "low") return randomUUID();
    if (retryFailed && request.outcome?.status === "failed") {
      this.#factsChanged = false;
      return `retry:${request.id}`;
    }
    throw explainRefusal(request);
  }

  protected async withdraw(api: Api): Promise<void> {
    // Sayso may hold a request whose id never arrived. The same key finds it.
    if (this.#unanswered) this.#request = await this.#send(api, this.#unanswered).catch(() => undefined);
    if (this.#request?.status === "pending" || this.#request?.status === "approved") {
      await quietly(api.cancel(this.#request.id, ABANDONED), "withdraw the request");
    }
  }

  /** The model has never seen the arguments of an edit. */
  #mentionEdit(message: string): string {
    const latest = this.#request?.arguments ?? this.#arguments;
    return same(latest, this.#asked)
      ? message
      : `${message} A person edited the arguments to ${JSON.stringify(latest)}.`;
  }
}
