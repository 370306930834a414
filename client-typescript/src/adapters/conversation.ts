/** What led to a call: the person's last request, and what the model said as it made the call. */

import { toPlainText } from "../api.js";
import { isObject, type JsonObject } from "../json.js";

const HEAD_CHARACTERS = 1500;
const TAIL_CHARACTERS = 490;

export interface Conversation {
  asked?: string | undefined;
  said?: string | undefined;
}

export function quote({ asked, said }: Conversation): JsonObject {
  return { user_asked: shorten(asked), model_said: shorten(said) };
}

/** A message's content is a string or a list of parts. Pictures, thoughts and tool calls are left out. */
export function joinText(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content
    .filter((part) => isObject(part) && /^((in|out)put_)?text$/.test(String(part.type)) && part.text)
    .map((part) => part.text)
    .join("\n");
}

function shorten(whole = ""): string | undefined {
  const text = whole.trim();
  if (text.length <= HEAD_CHARACTERS + TAIL_CHARACTERS) return toPlainText(text) || undefined;
  // Only whole lines of the end, since Sayso knows a secret by the words before it.
  const tail = text.slice(-TAIL_CHARACTERS).split("\n").slice(1).join("\n");
  return toPlainText(`${text.slice(0, HEAD_CHARACTERS)}…\n${tail}`.trimEnd());
}
