import { describeInstruction } from "../answers.js";
import type { Adapter } from "./adapter.js";

interface Told {
  text: string;
  place?: number;
  isAcknowledged?: boolean;
}

/** For frameworks that keep nothing added to a model's input: each instruction is put back where it first stood. */
export class Steering {
  readonly run: string;
  readonly #adapter: Adapter;
  readonly #told = new Map<string, Told>();

  constructor(adapter: Adapter, run: string) {
    this.#adapter = adapter;
    this.run = run;
  }

  /** Throws `Stopped`, or notes what people have told the run. */
  async check(): Promise<void> {
    for (const instruction of await this.#adapter.checkRun(this.run)) {
      if (!this.#told.has(instruction.id)) this.#told.set(instruction.id, { text: describeInstruction(instruction) });
    }
  }

  /** Nothing may come between a call and its result, even if the history has been shortened meanwhile. */
  insert<Item>(given: Item[], write: (text: string) => Item, isResult: (item: Item) => boolean): Item[] {
    const items = [...given];
    for (const told of [...this.#told.values()].reverse()) {
      told.place ??= given.length;
      const { place } = told;
      const next = given.findIndex((item, index) => index >= place && !isResult(item));
      items.splice(next < 0 ? given.length : next, 0, write(told.text));
    }
    return items;
  }

  async acknowledge(): Promise<void> {
    const fresh = [...this.#told].filter(([, told]) => !told.isAcknowledged);
    for (const [, told] of fresh) told.isAcknowledged = true;
    await this.#adapter.acknowledge(
      this.run,
      fresh.map(([id]) => id),
    );
  }
}
