// The inbox's rows. They come and go live, but never at or above the pointer, and the open one never goes.

import { parse, redraw } from "./live.js";

const TOUCH_MILLISECONDS = 2000;
const PAGE_SIZE = 50;

const list = document.getElementById("list");
const container = document.getElementById("rows");
const arrivals = document.getElementById("arrivals");
const selection = document.getElementById("selection");

let wanted = all(); // The rows in the server's order.
let openId = null;
let pointerY = null;
let release;

export function all() {
  return [...container.children];
}

export function find(id) {
  return all().find((row) => row.dataset.id === id);
}

/** Whether it stands for the rest of one agent's many requests. */
export const isGroup = (row) => row.classList.contains("group");

export function markOpen(id) {
  openId = id;
  for (const row of all()) {
    const isOpen = row.dataset.id === id;
    row.classList.toggle("open", isOpen);
    row.querySelector("a").ariaCurrent = isOpen ? "true" : null;
  }
}

/** Take a fetched list, if there is one, then the rows pushed since. */
export function update(pushed, fetched = null) {
  const known = new Map([...wanted, ...all()].map((row) => [row.dataset.id, row]));
  const adopt = (fresh) => {
    const row = known.get(fresh.dataset.id);
    if (!row) return fresh;
    redraw(row, fresh);
    Object.assign(row.dataset, fresh.dataset);
    return row;
  };
  if (fetched) wanted = fetched.map(adopt);
  for (const { id, tabs, html } of list.dataset.tab === "history" ? [] : pushed) {
    const wasListed = wanted.some((row) => row.dataset.id === id);
    wanted = wanted.filter((row) => row.dataset.id !== id);
    const fresh = tabs.includes(list.dataset.tab) && parse(html).firstElementChild;
    if (fresh && (wasListed || surelyFits(fresh))) insertByDeadline(adopt(fresh));
  }
  arrange();
}

/** Only the server can tell whether a new row passes a filter, which page it falls on, or whether it is folded. */
function surelyFits(fresh) {
  const fromSameAgent = wanted.filter((row) => row.dataset.agent === fresh.dataset.agent);
  const mayFold = fromSameAgent.some(isGroup) || fromSameAgent.length >= Number(list.dataset.foldAbove);
  return "takesRows" in list.dataset && !mayFold;
}

function insertByDeadline(row) {
  const deadline = (each) => Date.parse(each.dataset.deadline);
  wanted = [...wanted, row].sort((one, other) => deadline(one) - deadline(other));
  if (wanted.filter((each) => !isGroup(each)).length > PAGE_SIZE) wanted.pop();
}

export function arrange() {
  const shown = all();
  const pinned = pointerY === null ? [] : shown.filter((row) => row.getBoundingClientRect().top <= pointerY);
  const overSpace = pointerY !== null && container.getBoundingClientRect().bottom <= pointerY;
  let order = [...pinned, ...wanted.filter((row) => !pinned.includes(row))];
  const open = find(openId);
  if (open && !order.includes(open)) order.splice(Math.max(shown.indexOf(open), pinned.length), 0, open);

  const anchor = list.scrollTop > 0 && shown.find((row) => order.includes(row) && isInView(row));
  const anchorTop = anchor && anchor.getBoundingClientRect().top;
  place(order);
  if (anchor) list.scrollTop += anchor.getBoundingClientRect().top - anchorTop;
  if (overSpace) {
    order = order.filter((row) => pinned.includes(row) || row.getBoundingClientRect().bottom < pointerY);
    place(order);
  }

  for (const row of order) {
    const gone = !wanted.includes(row);
    row.classList.toggle("gone", gone);
    row.querySelector("input")?.toggleAttribute("disabled", gone);
  }
  arrivals.hidden = wanted.every((row) => order.includes(row));
  markOpen(openId);
  countSelected();
}

function isInView(row) {
  return row.getBoundingClientRect().bottom > list.getBoundingClientRect().top;
}

function place(order) {
  const focused = document.activeElement;
  for (const row of all()) if (!order.includes(row)) row.remove();
  order.forEach((row, index) => {
    if (container.children[index] !== row) container.insertBefore(row, container.children[index] ?? null);
  });
  if (container.contains(focused)) focused.focus({ preventScroll: true });
}

export function selectAll() {
  for (const box of container.querySelectorAll("input:enabled")) box.checked = box.checkVisibility();
  countSelected();
}

function countSelected() {
  const count = container.querySelectorAll("input:checked:enabled").length;
  selection.hidden = count === 0;
  document.getElementById("selected-count").textContent = count;
}

function letGo() {
  pointerY = null;
  arrange();
}

for (const type of ["pointermove", "pointerdown"]) {
  list.addEventListener(type, ({ clientY }) => {
    clearTimeout(release);
    pointerY = clientY;
  });
}
// A finger leaves after every tap, but is probably on its way to the next.
list.addEventListener("pointerleave", ({ pointerType }) => {
  release = setTimeout(letGo, pointerType === "touch" ? TOUCH_MILLISECONDS : 0);
});
arrivals.addEventListener("click", letGo);
document.getElementById("select-all").addEventListener("click", selectAll);
container.addEventListener("change", countSelected);
selection.addEventListener("reset", () => setTimeout(countSelected));
countSelected();
