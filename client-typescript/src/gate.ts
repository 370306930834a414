import { AsyncLocalStorage } from "node:async_hooks";
import { Api, type Connection, quietly, type Report } from "./api.js";
import { Asking } from "./asking.js";
import { Authorization } from "./authorization.js";
import { bind, type Schema, validateWith } from "./binding.js";
import { combine, type Options } from "./options.js";
import type { Instruction, Request } from "./wire.js";

/** Inside a tool, the request that let it run. An agent that works there is part of that request's run. */
export const enclosing = new AsyncLocalStorage<Request>();

export interface GuardOptions extends Options {
  /** Checks a person's edit. Without it, an edit may change values, but not their names or types. */
  schema?: Schema;
}

/** A function behind the gate. If it needs no arguments, it can be called with none. */
export type Guarded<Arguments, Result> = ((args: Arguments, options?: Options) => Promise<Awaited<Result>>) &
  (object extends Arguments ? (args?: Arguments, options?: Options) => Promise<Awaited<Result>> : unknown);

/** An agent's way to Sayso. It holds no connection, and is safe to share. */
export class Gate {
  /** @internal */
  api: Api;
  readonly #defaults: Options;
  readonly #ambient = new AsyncLocalStorage<Options>();

  /** The options apply to every call. */
  constructor({ url, apiKey, retrySeconds, fetch, ...options }: Connection & Options = {}) {
    this.api = new Api({ url, apiKey, retrySeconds, fetch });
    this.#defaults = combine(options);
  }

  /**
   * Makes a function wait for Sayso and run once with the approved arguments. Its outcome is reported.
   * If it may not run, the call throws a `SaysoError`.
   */
  guard<Arguments extends object, Result>(
    tool: string,
    run: (args: Arguments, request: Request) => Result,
    { schema, ...options }: GuardOptions = {},
  ): Guarded<Arguments, Result> {
    const defaults = combine(options);
    return async (args: object = {}, more?: Options): Promise<Awaited<Result>> => {
      const request = await this.authorize(tool, args, combine(defaults, more));
      return await reporting(this.api, request, async () =>
        run((await bind(request, args, schema && validateWith(schema))) as Arguments, request),
      );
    };
  }

  /**
   * Submits a call, waits for the decision and uses the approval up, or throws a `SaysoError`.
   * Run the tool at once, with the returned `arguments`, and then `report`.
   */
  async authorize(tool: string, args: object = {}, options?: Options): Promise<Request> {
    return new Authorization(this.api, tool, args, this.choose(options)).settle();
  }

  /** Asks a person, and returns the answer, which need not be one of `choices` and approves nothing. */
  async ask(text: string, choices: string[] = [], options?: Options): Promise<string> {
    // A key among the gate's own options names a call, and would tie every question to the first.
    const asking = new Asking(this.api, text, choices, { ...this.choose(options), key: options?.key });
    return (await asking.settle()).answer ?? "";
  }

  /** Records how an authorized call went. */
  report(request: Request, report: Report): Promise<Request> {
    return this.api.report(request.id, report);
  }

  /** Withdraws a request that has not been used. */
  cancel(request: Request, reason = ""): Promise<Request> {
    return this.api.cancel(request.id, reason);
  }

  /** For between the loop's steps: throws `Stopped`, or returns what people have told the run. */
  async check(run?: string, { signal }: Pick<Options, "signal"> = {}): Promise<Instruction[]> {
    const options = this.choose({ run, signal });
    const name = options.run;
    if (!name) throw new TypeError("Name the run to check, here or in the gate's options.");
    const api = this.api.limit(options.signal);
    return api.persist(() => api.check(name));
  }

  /** Says that the model has the instruction, so that Sayso stops repeating it. */
  acknowledge(instruction: Instruction): Promise<void> {
    return this.api.acknowledge(instruction.id);
  }

  /** Applies `options` to the calls that `work` makes. */
  using<Result>(options: Options, work: () => Result): Result {
    return this.#ambient.run(combine(this.#ambient.getStore(), options), work);
  }

  /** @internal */
  choose(...layers: (Options | undefined)[]): Options {
    const run = enclosing.getStore()?.run ?? undefined;
    return combine({ run }, this.#defaults, this.#ambient.getStore(), ...layers);
  }
}

/** Runs a tool and reports how that went. `findFailure` is for frameworks that return an error as a result. */
export async function reporting<Result>(
  api: Api,
  request: Request,
  work: () => Promise<Result>,
  findFailure: (result: Result) => string | undefined = () => undefined,
): Promise<Result> {
  let result: Result;
  try {
    result = await enclosing.run(request, work);
  } catch (error) {
    // A tool that is interrupted may have acted, and must not look retryable.
    if (!isInterruption(error)) await reportOutcome(api, request, String(error));
    throw error;
  }
  await reportOutcome(api, request, findFailure(result));
  return result;
}

export function isInterruption(error: unknown): boolean {
  return error instanceof Error && (error.name === "AbortError" || "is_bubble_up" in error);
}

export function reportOutcome(api: Api, request: Request, failure?: string): Promise<void> {
  const report = api.report(request.id, { succeeded: failure === undefined, summary: failure ?? "" });
  return quietly(report, `report the outcome of request ${request.id}`);
}
