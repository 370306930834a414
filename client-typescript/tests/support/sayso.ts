/** The real Sayso that tests/client/test_typescript.py starts, and a person at its inbox. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Question, Request } from "sayso-client";

const { SAYSO_URL, TEST_AGENT, TEST_PERSON_TOKEN, TEST_RESTART_URL = "" } = process.env;
assert(TEST_AGENT, "These tests need a server. Run: scripts/test tests/client/test_typescript.py");

export const DEAD_URL = process.env.TEST_DEAD_URL;
export const PATIENCE = { timeout: 180_000 };

export async function restartSayso(): Promise<void> {
  assert((await fetch(TEST_RESTART_URL, { method: "POST" })).ok);
}

async function call<Answer>(path: string, body?: object | string): Promise<Answer> {
  const response = await fetch(`${SAYSO_URL}/api/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${TEST_PERSON_TOKEN}`, "Content-Type": "application/json", Connection: "close" },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  const text = await response.text();
  assert(response.ok, text);
  return JSON.parse(text);
}

/** Decides the calls of one run, so that tests keep apart. */
export class Person {
  readonly run = randomUUID();
  readonly #waiting: (Request | Question)[] = [];

  /** For the gate or the adapter under test. */
  readonly options = { run: this.run, onPending: (held: Request | Question) => this.#waiting.push(held) };

  async next(): Promise<Request> {
    const deadline = Date.now() + 60_000;
    while (!this.#waiting.length) {
      assert(Date.now() < deadline, "Nothing came to wait for a person.");
      await setTimeout(10);
    }
    return this.#waiting.shift() as Request;
  }

  async requests(): Promise<Request[]> {
    return (await call<{ results: Request[] }>(`/requests?run=${this.run}`)).results.reverse();
  }

  async questions(): Promise<Question[]> {
    return (await call<{ results: Question[] }>(`/questions?run=${this.run}`)).results.reverse();
  }

  /** Each request's outcome, or its status if it has none. */
  async endings(): Promise<string[]> {
    return (await this.requests()).map(({ outcome, status }) => outcome?.status ?? status);
  }

  async approve(request?: Request, reason?: string): Promise<void> {
    const { id } = request ?? (await this.next());
    await call(`/requests/${id}/decisions`, { decision: "approve", revision: 1, confirm: "CONFIRM", reason });
  }

  async reject(reason: string, request?: Request): Promise<void> {
    const { id } = request ?? (await this.next());
    await call(`/requests/${id}/decisions`, { decision: "reject", revision: 1, reason, allow_retry: true });
  }

  async edit(changes: object): Promise<void> {
    const { id, arguments: args } = await this.next();
    const edit = { decision: "edit", revision: 1, confirm: "CONFIRM", allow_retry: true };
    await call(`/requests/${id}/decisions`, writeJson({ ...edit, arguments: { ...args, ...changes } }));
  }

  async askAgent(text: string): Promise<void> {
    await call(`/requests/${(await this.next()).id}/ask`, { text, revision: 1 });
  }

  async answer(text: string): Promise<void> {
    await call(`/questions/${(await this.next()).id}/answer`, { text });
  }

  async steer(text: string): Promise<void> {
    await call(`/agents/${TEST_AGENT}/runs/${this.run}/steer`, { text });
  }

  async stop(): Promise<void> {
    await call(`/agents/${TEST_AGENT}/runs/${this.run}/stop`, {});
  }
}

/** A string such as "#9007199254740993" is written as that very number. */
export function writeJson(value: unknown): string {
  return JSON.stringify(value).replace(/"#([\d.]+)"/g, "$1");
}
