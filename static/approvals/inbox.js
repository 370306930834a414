// Ties the list, the open request, the keys and the socket together.

import { announce } from "./alerts.js";
import { tick } from "./clock.js";
import * as keys from "./keys.js";
import { afterPause, fetchPart, listen, oneAtATime, parse, redrawRegions } from "./live.js";
import { preference } from "../core/page.js";
import * as pane from "./pane.js";
import * as rows from "./rows.js";

const HISTORY_MILLISECONDS = 1000;
const HISTORY_REST = 10;

const main = document.getElementById("main");
const inbox = main.querySelector(".inbox");
const list = document.getElementById("list");
let selectedId = pane.openId();
let opening;
let pushedSinceFetch = []; // A list that is on its way may be older than these.

// The inbox opens its first request. Unless the address names that one, a reload or Back could open another.
if (selectedId && pane.isReadable()) history.replaceState(null, "", `/requests/${selectedId}/${main.dataset.query}`);
let shownPath = location.pathname;

const refreshList = oneAtATime(async () => {
  pushedSinceFetch = [];
  const fresh = await fetchPart(`/${main.dataset.query}`, "list");
  const { waiting, allStopped } = fresh.getElementById("list").dataset;
  document.title = (Number(waiting) ? `(${waiting}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  document.getElementById("all-stopped").hidden = allStopped !== "true";
  redrawRegions(inbox, fresh);
  const fetched = [...fresh.getElementById("rows").children];
  show(pushedSinceFetch, fetched);
  if (list.dataset.tab === "mine") announce(fetched.filter((row) => !rows.isGroup(row)));
});
const refreshListSoon = afterPause(refreshList);

function show(pushed, fetched) {
  rows.update(pushed, fetched);
  tick();
}

function select(row) {
  const link = row.querySelector("a");
  selectedId = row.dataset.id;
  main.dataset.showing = "request";
  history.pushState(null, "", link.pathname + main.dataset.query);
  shownPath = location.pathname;
  rows.markOpen(selectedId);
  rows.arrange();
  opening = pane.open(selectedId);
}

function move(step) {
  const all = rows.all().filter((row) => !rows.isGroup(row));
  const index = all.findIndex((row) => row.dataset.id === selectedId);
  const ahead = step > 0 ? all.slice(index + 1) : all.slice(0, Math.max(index, 0)).reverse();
  // Past the end of the list, go on to whatever has arrived above a request that is done with.
  const isLive = (row) => !row.classList.contains("gone");
  const page = index >= 0 && !ahead.some(isLive) && document.getElementById(step > 0 ? "later-page" : "earlier-page");
  if (page) return location.assign(page.href + (step > 0 ? "" : "&last"));
  const next = ahead.find(isLive) ?? (index < 0 || !isLive(all[index]) ? all.find(isLive) : null);
  if (!next) return;
  select(next);
  next.querySelector("a").focus();
}

function findControl(key) {
  const control = [...main.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  return control?.checkVisibility() && !control.closest("[inert]") ? control : null;
}

async function approve() {
  const control = findControl("a");
  if (!control || pane.isSettling()) return;
  if (control.matches("input, textarea")) return control.focus();
  const request = control.closest("article");
  if (!(await keys.standsAlone())) return pane.toast(main.dataset.notAlone);
  if (request.isConnected) findControl("a")?.click();
}

/** Open a dialog that asks for words. They may be on their way before the request is. */
async function openDialog(key) {
  keys.expectTyping();
  const id = selectedId;
  await opening;
  const control = id === selectedId && findControl(key);
  if (!control || control.disabled) return;
  control.click();
  document.getElementById(control.dataset.opens).querySelector("textarea").value += keys.typedSince();
}

keys.onCommand((key) => {
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "x") rows.find(selectedId)?.querySelector("input")?.click();
  else if (key === "*") rows.selectAll();
  else if (key === "a") approve();
  else if (key === "r" || key === "q" || key === "s") openDialog(key);
  else findControl(key)?.click();
});

list.addEventListener("click", (event) => {
  const link = event.target.closest(".request-row > a");
  if (!link || rows.isGroup(link.parentElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  select(link.parentElement);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
  if (target.dataset.preference === "keys") main.classList.toggle("keys-off", !target.checked);
});

main.addEventListener("acted", () => onNews({ rows: [], pause: 0 }));
// A link within the page, such as "Skip to content", fires this too.
addEventListener("popstate", () => location.pathname !== shownPath && location.reload());

function onNews({ rows: pushed, pause }) {
  pushedSinceFetch.push(...pushed);
  show(pushed);
  announce(pushed.filter(({ tabs }) => tabs.includes("mine")).map(({ html }) => parse(html).firstElementChild));
  refreshListSoon(pause);
  if (!pushed.length || pushed.some(({ id }) => id === pane.openId())) pane.refresh();
}

/** Calls that nobody was asked about are not pushed, so History fetches them. A slow search is repeated less often. */
async function followHistory() {
  const started = performance.now();
  if (!document.hidden) await refreshList();
  setTimeout(followHistory, HISTORY_MILLISECONDS + HISTORY_REST * (performance.now() - started));
}

main.classList.toggle("keys-off", preference("keys", "true") !== "true");
rows.markOpen(selectedId);
rows.find(selectedId)?.scrollIntoView({ block: "nearest" });
listen(onNews);
if (list.dataset.tab === "history") setTimeout(followHistory, HISTORY_MILLISECONDS);
