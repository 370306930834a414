/** Takes one question from the agent to a person's answer, or to the error that says why there is none. */

import { type Api, quietly } from "./api.js";
import { chooseRefusal, StillPending } from "./errors.js";
import { nameRun, type Options } from "./options.js";
import { ABANDONED, Waiter } from "./waiting.js";
import type { AskPerson, Question } from "./wire.js";

export class Asking extends Waiter<Question> {
  readonly #body: AskPerson;
  #question: Question | undefined;

  /** The text and the choices may be a model's, and are Sayso's to check. */
  constructor(api: Api, text: string, choices: string[] | null | undefined, options: Options) {
    super(api, options);
    const run = options.run ? nameRun(options.run) : undefined;
    this.#body = { text, choices, run, timeout_seconds: options.timeoutSeconds };
  }

  protected async pursue(): Promise<Question> {
    this.#question = await this.api.persist(() => this.#send(this.api));
    if (this.#question.status === "pending") await this.options.onPending?.(this.#question);
    while (this.#question.status === "pending") this.#question = await this.wait(this.#question);
    const question = this.#question;
    if (question.status !== "answered") throw new (chooseRefusal(question))(question.message, { question });
    return question;
  }

  protected async withdraw(api: Api): Promise<void> {
    // Sayso may hold a question whose id never arrived. The same key finds it.
    if (this.api.signal?.aborted) this.#question ??= await this.#send(api).catch(() => undefined);
    if (this.#question?.status !== "pending") return;
    const call = { subject: this.#question.id, body: { reason: ABANDONED } };
    await quietly(api.aboutQuestion("cancel_question", call), "withdraw the question");
  }

  protected read(held: Question, waitSeconds: number): Promise<Question> {
    return this.api.aboutQuestion("get_question", { subject: held.id, waitSeconds });
  }

  protected explainWait(question: Question): StillPending {
    return new StillPending(`Nobody has answered yet. The question is at ${question.url}`, { question });
  }

  #send(api: Api): Promise<Question> {
    return api.aboutQuestion("ask_question", { body: this.#body, key: this.key });
  }
}
