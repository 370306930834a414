// The open request. Only the reader changes which request, and which revision of it, is on show.

import { tick } from "./clock.js";
import { renew } from "../core/forms.js";
import { fetchPart, oneAtATime, redrawRegions, send } from "./live.js";

const TOAST_MILLISECONDS = 4000;
// Less than anyone needs to read a call, and more than a slip of the finger after j or k.
const READING_MILLISECONDS = 400;

const main = document.getElementById("main");
const pane = document.getElementById("pane");
const toasts = document.getElementById("toasts");

let turn = 0; // Counts openings, so that a slow answer cannot replace a later one.
let settling;

const article = () => pane.querySelector("article");
const fetchRequest = (id) => fetchPart(`/requests/${id}/${main.dataset.query}`, "request");

export const openId = () => article()?.dataset.id ?? null;

export const isReadable = () => !pane.inert && pane.checkVisibility();

/** Whether the request has only just appeared, so that a press must have been meant for what was there before. */
export const isSettling = () => pane.classList.contains("settling");

function settle() {
  clearTimeout(settling);
  pane.classList.add("settling");
  settling = setTimeout(() => pane.classList.remove("settling"), READING_MILLISECONDS);
}

export async function open(id) {
  const mine = ++turn;
  pane.inert = true;
  pane.ariaBusy = "true";
  const fresh = await fetchRequest(id).catch(() => null);
  if (mine !== turn) return;
  // What is on show must be what is selected, so a failure goes to the request's own page to be explained.
  if (!fresh) return location.assign(`/requests/${id}/${main.dataset.query}`);
  pane.replaceChildren(fresh);
  pane.inert = false;
  pane.ariaBusy = "false";
  settle();
  tick();
}

export const refresh = oneAtATime(async () => {
  const shown = article();
  if (!shown) return;
  const fresh = await fetchRequest(shown.dataset.id).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (shown !== article()) return refresh();
  for (const problem of shown.querySelectorAll("[data-lost]:not([hidden])")) {
    problem.hidden = true;
    toast(main.dataset.reached);
  }
  // Going to the inbox instead would open another request under the reader's key.
  if (!fresh) return pane.replaceChildren(document.getElementById("out-of-sight").content.cloneNode(true));
  if (fresh.querySelector("article").dataset.revision === shown.dataset.revision) redrawRegions(shown, fresh);
  else for (const part of shown.querySelector(".bar").children) part.hidden = !part.matches("[data-stale]");
  tick();
}, 0);

export function toast(message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: message });
  toasts.replaceChildren(notice);
  setTimeout(() => notice.remove(), TOAST_MILLISECONDS);
}

async function act(form, submitter) {
  const problem = form.querySelector("[data-problem]");
  const body = new FormData(form, submitter);
  form.ariaBusy = "true";
  const answer = await send(form.getAttribute("action"), "message", { method: "POST", body })
    .then(async (response) => ({ ok: response.ok, ...(await response.json()) }))
    .catch(() => ({ ok: false, message: main.dataset.failed, lost: true }));
  form.ariaBusy = "false";
  // If the answer was lost, trying again fetches it.
  if (!answer.lost) renew(form);
  problem.toggleAttribute("data-lost", Boolean(answer.lost));
  problem.hidden = answer.ok;
  problem.textContent = answer.ok ? "" : answer.message;
  if (answer.ok) form.closest("dialog")?.close();
  if (answer.ok || !form.checkVisibility()) toast(answer.message);
  pane.dispatchEvent(new Event("acted", { bubbles: true }));
}

pane.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-acts]")) return;
  event.preventDefault();
  if (event.target.ariaBusy !== "true") act(event.target, event.submitter);
});

pane.addEventListener("click", ({ target }) => {
  if (target.closest("[data-reopens]")) open(openId());
  if (target.name === "preset") target.form.elements.allow_retry.checked = "allowsRetry" in target.dataset;
});

pane.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) {
    target.form.querySelector("button.primary").click();
  }
  if (key === "Escape" && target.matches("#confirm")) target.blur();
});

for (const notice of toasts.querySelectorAll(".notice:not(.error)")) setTimeout(() => notice.remove(), TOAST_MILLISECONDS);
settle();
