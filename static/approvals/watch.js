// Keeps the list of agents, an agent's page or a run's page up to date.

import { afterPause, fetchPart, listen, oneAtATime, redrawRegions } from "./live.js";

const agent = document.querySelector('meta[name="agent"]').content;
const refresh = oneAtATime(async () => {
  const fresh = await fetchPart(location.href, "page");
  document.getElementById("all-stopped").hidden = fresh.getElementById("all-stopped").hidden;
  redrawRegions(document, fresh);
}, 500);

const refreshSoon = afterPause(refresh);
listen(({ pause }) => refreshSoon(pause), `?agent=${agent}`);
