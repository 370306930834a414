// Desktop notifications of what is waiting for this person, whichever tab or filter is on show.

import { preference } from "../core/page.js";

const MAX_LINES = 3;

const control = document.querySelector('[data-preference="notify"]');
const refused = document.getElementById("notify-refused");
const known = new Set([...document.querySelectorAll(".request-row")].map((row) => row.dataset.id));

export function announce(rows) {
  const arrived = rows.filter((row) => !known.has(row.dataset.id));
  for (const row of arrived) known.add(row.dataset.id);
  if (!arrived.length || document.hasFocus() || preference("notify") !== "true") return;
  const body = arrived.slice(0, MAX_LINES).map((row) => row.dataset.notice).join("\n");
  try {
    new Notification(control.dataset.title, { body, tag: "sayso", renotify: true }).onclick = () => window.focus();
  } catch {
    // Phones grant the permission and then refuse, which must not stop the inbox from updating.
    refused.hidden = false;
  }
}

control.addEventListener("change", async () => {
  if (!control.checked) return;
  refused.hidden = (await window.Notification?.requestPermission()) === "granted";
  if (!refused.hidden) control.click();
});
