/** Checks what Sayso answers, and words it for the model. Each reader throws unless its answer is well formed. */

import { isObject, type JsonObject } from "./json.js";
import type { Instruction, Question, Request, RunState } from "./wire.js";

type Checks<Answer> = { [Name in keyof Answer]?: (value: unknown) => boolean };

const isText = (value: unknown) => typeof value === "string";
const isTextOrNull = (value: unknown) => value === null || isText(value);
const isFlag = (value: unknown) => typeof value === "boolean";
// Ids go into paths.
const isId = (value: unknown) => isText(value) && /^[\w-]{1,100}$/.test(value);
const areInstructions = (value: unknown) =>
  Array.isArray(value) && value.every((each) => read<Instruction>(each, { id: isId, text: isText, author: isText }));

const HELD = { id: isId, url: isText, status: isText, cause: isTextOrNull, message: isText, expires_at: isTextOrNull };

function read<Answer>(data: unknown, checks: Checks<Answer>): Answer {
  for (const [name, check] of Object.entries(checks as Checks<JsonObject>)) {
    if (!isObject(data) || !check?.(data[name])) throw new TypeError(`its \`${name}\` is missing or of the wrong type`);
  }
  return data as Answer;
}

export function readRequest(data: unknown): Request {
  const request = read<Request>(data, {
    ...HELD,
    tool: isText,
    arguments: isObject,
    edited: isFlag,
    proceed: isFlag,
    instructions: areInstructions,
  });
  if (request.proceed && request.status !== "redeemed") throw new TypeError("its status makes no sense");
  return request;
}

export function readQuestion(data: unknown): Question {
  const isAnswered = isObject(data) && data.status === "answered";
  return read<Question>(data, { ...HELD, answer: isAnswered ? isText : isTextOrNull });
}

export function readRunState(data: unknown): RunState {
  const isState = (value: unknown) => value === "active" || value === "stopped";
  return read<RunState>(data, { state: isState, instructions: areInstructions });
}

/** What the model must hear beside the tool's result: a person's edit or comment. Often empty. */
export function describeDecision(request: Request): string {
  return request.edited || request.comment ? `[Sayso, about your ${request.tool} call] ${request.message}` : "";
}

export function describeInstruction(instruction: Instruction): string {
  return `Instruction from ${instruction.author}, who supervises this run: ${instruction.text}`;
}
