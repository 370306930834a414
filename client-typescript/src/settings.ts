import { readFileSync } from "node:fs";
import { describeError, SaysoError } from "./errors.js";

const DEFAULT_URL = "http://127.0.0.1:8000";

export function findUrl(given?: string): string {
  const url = given || process.env.SAYSO_URL || DEFAULT_URL;
  if (!/^https?:\/\/[^/@]+(\/|$)/i.test(url) || /[?#]|[^!-~]/.test(url) || !URL.canParse(url)) {
    throw new SaysoError(`SAYSO_URL must look like ${DEFAULT_URL}, with no user name, password or query.`);
  }
  const base = url.replace(/\/+$/, "");
  if (base.endsWith("/api/v1")) throw new SaysoError("Leave /api/v1 off the end of SAYSO_URL. The client adds it.");
  return base;
}

export function findKey(given?: string): string {
  const key = (given || process.env.SAYSO_API_KEY || readKeyFile()).trim();
  // `fetch` quotes a bad header value in its error.
  if (!/^[!-~]+$/.test(key)) {
    throw new SaysoError("The Sayso key is empty or has characters that no key has. Copy it again.");
  }
  return key;
}

function readKeyFile(): string {
  const path = process.env.SAYSO_API_KEY_FILE;
  if (!path) {
    throw new SaysoError("No Sayso key is set. Make one with `sayso agent add NAME` and put it in SAYSO_API_KEY.");
  }
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new SaysoError(`Cannot read the Sayso key in ${path}: ${describeError(error)}.`);
  }
}
