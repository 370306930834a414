// Tells a key that is pressed as a command from a letter in a run of typing.
//
// People type at a field that is not there: its dialog has not opened yet, or a colleague's decision has taken it
// away. From the first letter that is no command until they pause, or act in some other way, no key is one.

import { preference } from "../core/page.js";

const COMMAND = /^[jkaerqsxb*?]$/;
// A run of typing is over after this long without a letter.
const PAUSE_MILLISECONDS = 2000;
// Longer than the gap between two letters of a word.
const ALONE_MILLISECONDS = 500;

let typingUntil = 0;
let lastLetterAt = -Infinity;
let strayText = "";
let interrupt = null;

/** Take the letters that follow for text. */
export function expectTyping() {
  typingUntil = performance.now() + PAUSE_MILLISECONDS;
  strayText = "";
}

/** What has been typed outside any field since `expectTyping`. */
export const typedSince = () => strayText;

/** Whether the key that is being pressed has no other just before or after it. It may be a word's first letter. */
export function standsAlone() {
  if (performance.now() - lastLetterAt < ALONE_MILLISECONDS) return Promise.resolve(false);
  return new Promise((resolve) => {
    interrupt = () => resolve(false);
    setTimeout(resolve, ALONE_MILLISECONDS, true);
  });
}

function stopTyping() {
  typingUntil = 0;
  lastLetterAt = -Infinity;
}

export function onCommand(obey) {
  document.addEventListener("pointerdown", () => {
    interrupt?.();
    stopTyping();
  });
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.repeat) return;
    interrupt?.();
    const now = performance.now();
    const inField = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
    // AltGr, which types letters, is reported as Ctrl and Alt.
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const sendsField = key === "Enter" && inField && (modified || !target.matches("textarea"));
    if (key === "Escape" || key === "Tab" || sendsField) return stopTyping();

    const isTyping = now < typingUntil;
    // Space and Enter would press whichever button has the focus.
    if (isTyping && !inField && (key === " " || key === "Enter")) event.preventDefault();
    const isLetter = [...key].length === 1 || ["Backspace", "Dead", "Process"].includes(key);
    if (modified || !isLetter || (key === " " && !isTyping)) return;

    if (isTyping || inField || event.isComposing || !COMMAND.test(key)) {
      typingUntil = now + PAUSE_MILLISECONDS;
      if (!inField && key === "Backspace") strayText = strayText.slice(0, -1);
      else if (!inField && [...key].length === 1) strayText += key;
    } else if (preference("keys", "true") === "true" && !document.querySelector("dialog[open]")) {
      event.preventDefault();
      obey(key);
    }
    lastLetterAt = now;
  });
}
