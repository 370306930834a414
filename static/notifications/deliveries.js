// Redraws the list of deliveries until each has had its first attempt.

import { fetchPart, redraw } from "../approvals/live.js";

const POLL_MILLISECONDS = 2000;

const list = document.getElementById("deliveries");

while (list.hasAttribute("data-sending")) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  const page = await fetchPart(location.href, "page").catch(() => null);
  const fresh = page?.getElementById("deliveries");
  if (!fresh) continue;
  list.toggleAttribute("data-sending", fresh.hasAttribute("data-sending"));
  redraw(list, fresh);
}
