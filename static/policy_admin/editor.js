// The policy editor: line numbers, problems as you type, and a draft that outlasts the page.

import { ask, backtest, forget } from "./ask.js";

const PAUSE_MILLISECONDS = 500;

const find = (id) => document.getElementById(id);
const [form, text, gutter, problems, call] = ["draft", "text", "gutter", "problems", "call"].map(find);
const activeText = JSON.parse(find("active-text").textContent);
const storageKey = `sayso.policy-draft.${form.dataset.owner}`;
const isChanged = () => text.value !== activeText;
let timer;

function restore() {
  const kept = JSON.parse(localStorage.getItem(storageKey));
  if (!kept || kept.text === activeText) return;
  text.value = kept.text;
  form.elements.based_on.value = kept.basedOn;
}

function keep() {
  find("unsaved").hidden = !isChanged();
  if (isChanged()) {
    localStorage.setItem(storageKey, JSON.stringify({ text: text.value, basedOn: form.elements.based_on.value }));
  } else {
    localStorage.removeItem(storageKey);
    form.elements.based_on.value = form.dataset.active;
  }
}

function numberLines() {
  const count = text.value.split("\n").length;
  for (let line = gutter.childElementCount + 1; line <= count; line++) {
    gutter.appendChild(document.createElement("div")).textContent = line;
  }
  for (let line = gutter.childElementCount; line > count; line--) gutter.lastChild.remove();
  gutter.scrollTop = text.scrollTop;
}

async function check() {
  await ask(problems);
  for (const line of gutter.querySelectorAll(".wrong")) line.className = "";
  for (const { dataset } of problems.querySelectorAll("[data-line]")) {
    gutter.children[dataset.line - 1]?.classList.add("wrong");
  }
}

function goToLine(number) {
  const lines = text.value.split("\n").slice(0, number);
  const end = lines.join("\n").length;
  text.focus();
  text.setSelectionRange(end, end);
  text.scrollTo(0, (number - 1) * gutter.firstChild.offsetHeight - text.clientHeight / 2);
}

function changed() {
  numberLines();
  forget(find("backtest"));
  forget(find("verdict"));
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MILLISECONDS);
  keep();
}

text.addEventListener("input", changed);
text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  const line = text.value.slice(0, text.selectionStart).split("\n").at(-1);
  // The only way to insert text that Undo can take back.
  if (document.execCommand("insertText", false, `\n${line.match(/^ */)[0]}`)) event.preventDefault();
});

problems.addEventListener("click", (event) => {
  if (!event.target.dataset.line) return;
  event.preventDefault();
  goToLine(Number(event.target.dataset.line));
});

call.addEventListener("submit", (event) => {
  event.preventDefault();
  ask(find("verdict"), new FormData(call));
});

find("run-backtest").addEventListener("click", async () => {
  await backtest();
  find("backtest").scrollIntoView({ block: "nearest" });
});

find("discard").addEventListener("click", ({ target }) => {
  if (!confirm(target.dataset.question)) return;
  text.value = activeText;
  text.focus();
  changed();
});

find("ready").addEventListener("click", (event) => {
  if (event.target.href && isChanged() && !confirm(event.currentTarget.dataset.question)) event.preventDefault();
});

// Reloading must not choose the same text again, over what has been typed since.
if ("chosen" in form.dataset) history.replaceState(null, "", form.action);
else restore();
numberLines();
check();
keep();
