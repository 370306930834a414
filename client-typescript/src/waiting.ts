/** Waiting for people, which a call and a question do alike. */

import { randomUUID } from "node:crypto";
import { type Api, readClock } from "./api.js";
import { type StillPending, Unavailable } from "./errors.js";
import { digest } from "./json.js";
import type { Options } from "./options.js";
import type { Question, Request } from "./wire.js";

// Under the minute after which many proxies drop a silent connection.
const POLL_SECONDS = 25;
const WITHDRAWAL_SECONDS = 2;

export const ABANDONED = "The agent stopped waiting.";

export abstract class Waiter<Held extends Request | Question> {
  protected readonly api: Api;
  protected readonly options: Options;
  protected key: string;
  readonly #deadline: number;

  constructor(api: Api, options: Options) {
    this.api = api.limit(options.signal);
    this.options = options;
    this.key = options.key ? digest(options.key) : randomUUID();
    this.#deadline = readClock() + (options.waitSeconds ?? Number.POSITIVE_INFINITY);
  }

  /** Returns only a yes. If the wait ends early, withdraws what nobody can come back to. */
  async settle({ resumable = Boolean(this.options.key) } = {}): Promise<Held> {
    this.api.signal?.throwIfAborted();
    try {
      return await this.pursue();
    } catch (error) {
      if (!resumable) await this.withdraw(this.api.limit(undefined, WITHDRAWAL_SECONDS));
      throw error;
    }
  }

  protected abstract pursue(): Promise<Held>;
  protected abstract withdraw(api: Api): Promise<void>;
  protected abstract read(held: Held, waitSeconds: number): Promise<Held>;
  protected abstract explainWait(held: Held): StillPending;

  protected async wait(held: Held): Promise<Held> {
    const started = readClock();
    const waitSeconds = Math.ceil(Math.max(0, Math.min(POLL_SECONDS, this.#deadline - started)));
    const latest = await this.read(held, waitSeconds).catch((error) => {
      if (!(error instanceof Unavailable)) throw error;
      // A proxy may cut every long poll. A read that does not wait gets through, with any new deadline.
      return this.persist(held, () => this.read(held, 0));
    });
    if (latest.status !== "pending") return latest;
    if (readClock() >= this.#deadline) throw this.explainWait(latest);
    // A server that is shutting down answers at once.
    if (readClock() - started < 1) await this.api.sleep(0.2);
    return latest;
  }

  /** Outlasts a restart of the server for as long as what it holds could still be used. */
  protected persist(held: Held, step: () => Promise<Held>): Promise<Held> {
    const openSeconds = (Date.parse(held.expires_at) - Date.now()) / 1000 || 0;
    return this.api.persist(step, Math.min(openSeconds, this.#deadline - readClock()));
  }
}
