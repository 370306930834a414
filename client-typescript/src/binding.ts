/** Turns the approved arguments into the values that a tool gets. */

import { describeError, SaysoError } from "./errors.js";
import { isObject, type JsonObject, same, toJson } from "./json.js";
import type { Request } from "./wire.js";

/** A tool's own check of its arguments. It returns what the tool would get, or throws. */
export type Validator = (args: unknown) => unknown;

/** A schema of Zod, Valibot, ArkType or any other library that follows Standard Schema. */
export interface Schema {
  readonly "~standard": { readonly validate: (value: unknown) => Verdict | Promise<Verdict> };
}

interface Verdict {
  readonly value?: unknown;
  readonly issues?: readonly Issue[] | undefined;
}

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export function isSchema(value: unknown): value is Schema {
  return "~standard" in Object(value);
}

export function validateWith(schema: Schema): Validator {
  return async (args) => {
    const { value, issues } = await schema["~standard"].validate(args);
    if (issues) throw explainIssues(issues);
    return value;
  };
}

export function explainIssues(issues: readonly Issue[]): TypeError {
  return new TypeError(issues.map(describeIssue).join("; "));
}

function describeIssue({ message, path = [] }: Issue): string {
  const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
  return place ? `${place}: ${message}` : message;
}

/** `values` are those that were shown. With no `validate`, an edit may change values but not names or types. */
export async function bind(approved: Request, values: unknown, validate?: Validator): Promise<JsonObject> {
  try {
    if (!approved.edited || !validate) return restore(approved.arguments, values, "the arguments") as JsonObject;
    const validated = await validate(structuredClone(approved.arguments));
    const shown = toJson(validated);
    if (!same(shown, approved.arguments)) throw new TypeError(`it would turn them into ${JSON.stringify(shown)}`);
    return validated as JsonObject;
  } catch (error) {
    const message = `This call has not run, because the tool cannot take the approved arguments: ${describeError(error)}.`;
    throw new SaysoError(`${message} ${approved.message}`, { request: approved });
  }
}

/** Builds on the approved copy, since the caller may have changed its own. Only such values as a Date are kept. */
function restore(approved: unknown, value: unknown, name: string): unknown {
  if (Array.isArray(approved) && Array.isArray(value)) {
    return approved.map((member, index) =>
      restore(member, value[index < value.length ? index : 0], `an item of ${name}`),
    );
  }
  if (isObject(approved) && isObject(value)) {
    const names = Object.keys(value).filter((key) => value[key] !== undefined);
    if (!same(Object.keys(approved).sort(), names.sort())) throw new TypeError(`the names in ${name} have changed`);
    return Object.fromEntries(Object.entries(approved).map(([key, each]) => [key, restore(each, value[key], key)]));
  }
  if (value !== undefined && same(approved, toJson(value))) return value;
  if (typeof value === "object" || typeof approved !== typeof value) {
    throw new TypeError(`the type of ${name} has changed`);
  }
  return approved;
}
