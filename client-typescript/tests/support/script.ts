/** A scripted model and a tool, which each framework's driver puts together in that framework's way. */

import { randomUUID } from "node:crypto";
import type { AdapterOptions } from "sayso-client/ai";
import { z } from "zod";
import { writeJson } from "./sayso.js";

export const PROMPT = "Refund the broken lamps.";
export const REFUND = z.object({
  order: z.string(),
  amount: z.number().positive(),
  reference: z.string().default(() => randomUUID()),
});
export type Refund = z.infer<typeof REFUND>;

/** The arguments of each `refund` that the model calls in one turn. Those with a `text` are for `ask_person`. */
export type Turn = object[];

export class Script {
  /** The arguments that the tool got. */
  readonly ran: Refund[] = [];
  /** All that the model was sent, at each of its turns. */
  readonly heard: string[] = [];
  readonly #turns: Turn[];

  constructor(...turns: Turn[]) {
    this.#turns = turns;
  }

  get amounts(): number[] {
    return this.ran.map(({ amount }) => amount);
  }

  get lastHeard(): string {
    return this.heard.at(-1) ?? "";
  }

  readonly refund = async (args: Refund): Promise<string> => {
    this.ran.push(args);
    if (args.order === "missing") throw new Error("No such order.");
    return `Refunded ${args.amount}.`;
  };

  respond(input: unknown) {
    const turn = this.heard.push(JSON.stringify(input));
    const calls = (this.#turns[turn - 1] ?? []).map((args, index) => ({
      id: `call_${turn}_${index}`,
      name: "text" in args ? "ask_person" : "refund",
      json: writeJson(args),
    }));
    return { id: `message_${turn}`, text: calls.length ? `Step ${turn}.` : "Done.", calls };
  }
}

export interface Framework {
  /** Runs the agent to its end. */
  run(script: Script, options: AdapterOptions): Promise<unknown>;
  /** The same with a tool that the model's provider runs. The Claude Agent SDK has none that its hooks miss. */
  runWithProviderTool?(script: Script, options: AdapterOptions): Promise<unknown>;
}
