/** JSON in which no value changes on its way to the reviewer or back. */

import { createHash } from "node:crypto";
import { describeError, SaysoError } from "./errors.js";

export type JsonObject = Record<string, unknown>;

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** A number that JavaScript would round is read as `Infinity`, which `toJson` refuses. */
export function parse(text: string): unknown {
  const value: unknown = JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || normalize(token) === normalize(String(Number(token))) ? token : "1e999",
  );
  return marked === text ? value : JSON.parse(marked);
}

/** One spelling for each decimal magnitude: 1.50, 15e-1 and 0.15e1 are the same. */
function normalize(number: string): string {
  const [, whole = "", fraction = "", exponent = "0"] = /(\d+)\.?(\d*)(?:e(.+))?/i.exec(number) ?? [];
  const digits = (whole + fraction).replace(/^0+/, "");
  const significant = digits.replace(/(?<!0)0+$/, "");
  return significant ? `${significant}e${Number(exponent) - fraction.length + digits.length}` : whole && "0";
}

export function isObject(value: unknown): value is JsonObject {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A copy as JSON. It throws where `JSON.stringify` would hide or change a value. */
export function toJson(value: unknown, path = ""): unknown {
  const place = path ? `\`${path}\`` : "the value";
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  if (Number.isNaN(value)) throw new RangeError(`${place} is NaN`);
  if (typeof value === "number" || typeof value === "bigint") {
    throw new RangeError(`${place} is not a number that JavaScript keeps exactly; it has to be a string`);
  }
  if (Array.isArray(value)) return Array.from(value, (member, index) => toJson(member, `${path}[${index}]`));
  if (isObject(value)) {
    const members = Object.entries(value).filter(([, member]) => member !== undefined);
    return Object.fromEntries(members.map(([name, each]) => [name, toJson(each, path ? `${path}.${name}` : name)]));
  }
  if (typeof value === "object" && "toJSON" in value && typeof value.toJSON === "function") {
    const form: unknown = value.toJSON();
    // An invalid date answers null, which is not what the tool would get.
    if (form === null) throw new RangeError(`${place} is an invalid date, or has no form in JSON`);
    return toJson(form, path);
  }
  throw new TypeError(`${place} has no form in JSON`);
}

/** A copy that the caller cannot change while a person looks at it. */
export function snapshot(value: unknown, what: string): JsonObject {
  let copy: unknown;
  try {
    copy = toJson(value);
  } catch (error) {
    throw new SaysoError(`The call's ${what} cannot be shown to a reviewer: ${describeError(error)}.`);
  }
  if (!isObject(copy)) throw new SaysoError(`The call's ${what} must be a JSON object.`);
  return copy;
}

function canonical(value: unknown): string {
  return JSON.stringify(value, (_, member) =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
}

export function same(first: unknown, second: unknown): boolean {
  if (Array.isArray(first) && Array.isArray(second)) {
    return first.length === second.length && first.every((member, index) => same(member, second[index]));
  }
  if (!isObject(first) || !isObject(second)) return first === second;
  const names = Object.keys(first);
  return (
    names.length === Object.keys(second).length &&
    names.every((name) => Object.hasOwn(second, name) && same(first[name], second[name]))
  );
}

export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(canonical(parts)).digest("hex");
}
