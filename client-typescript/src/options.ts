import { digest, type JsonObject } from "./json.js";
import type { Attachment, Question, Request } from "./wire.js";

/** What may be said about a call, besides its tool and arguments. */
export interface Options {
  /** Why the agent wants this. Shown to the reviewer as unverified. */
  reason?: string | undefined;
  /** What the call touches, in the agent's words. */
  impact?: string | undefined;
  /** Anything else for the reviewer. */
  context?: JsonObject | undefined;
  /** Links for the reviewer. */
  attachments?: Attachment[] | undefined;
  /**
   * What must still hold when the call runs. A function is called before the review and again before the
   * approval is used. Each fact must stay the same, unless it is a `count`.
   */
  facts?: JsonObject | ((tool: string, args: JsonObject) => JsonObject | Promise<JsonObject>) | undefined;
  environment?: string | undefined;
  /** The thread or conversation, which a person can stop or steer. */
  run?: string | undefined;
  onBehalfOf?: string | undefined;
  /** Raises the assessed risk; never lowers it. */
  risk?: Request["risk"] | undefined;
  /** Shortens the time that people have to decide. */
  timeoutSeconds?: number | undefined;
  /** Names one call, so that asking again finds the same request and the call runs at most once. */
  key?: string | undefined;
  /** If the call under `key` ran and failed, ask anew instead of throwing `AlreadyRan`. */
  retryFailed?: boolean | undefined;
  /** Called when a request or a question starts to wait for a person. */
  onPending?: ((held: Request | Question) => unknown) | undefined;
  /** Throw `StillPending` after this long. A request with a `key` stays open, and one without is withdrawn. */
  waitSeconds?: number | undefined;
  /** Ends the wait with the signal's reason. A request with a `key` stays open, and one without is withdrawn. */
  signal?: AbortSignal | undefined;
}

const NAMES: Record<keyof Options, true> = {
  reason: true,
  impact: true,
  context: true,
  attachments: true,
  facts: true,
  environment: true,
  run: true,
  onBehalfOf: true,
  risk: true,
  timeoutSeconds: true,
  key: true,
  retryFailed: true,
  onPending: true,
  waitSeconds: true,
  signal: true,
};

/** Later layers win, except that every signal counts. A misspelt `risk` or `facts` must not pass unnoticed. */
export function combine(...layers: (Options | undefined)[]): Options {
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => value !== undefined);
  const unknown = entries.map(([name]) => name).filter((name) => !Object.hasOwn(NAMES, name));
  if (unknown.length) throw new TypeError(`Unknown option: ${unknown.join(", ")}`);
  const signals = layers.flatMap((layer) => layer?.signal ?? []);
  return { ...Object.fromEntries(entries), ...(signals.length > 1 && { signal: AbortSignal.any(signals) }) };
}

/** A fact that may shrink, or grow by a tenth, without voiding the approval. `atMost` lowers that ceiling. */
export function count(value: number, { atMost }: { atMost?: number } = {}): JsonObject {
  return atMost === undefined ? { $count: value } : { $count: value, $at_most: atMost };
}

/** Frameworks allow any thread id; Sayso allows a few characters. Distinct ids stay distinct. */
export function nameRun(run: string): string {
  if (/^[\w.:-]{1,200}$/.test(run) && /[^.]/.test(run)) return run;
  return `${run.replace(/[^\w.:-]/gu, "_").slice(0, 100)}-${digest(run).slice(0, 16)}`;
}
