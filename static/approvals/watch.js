// Keeps an agent's page or a run's page up to date.

import { afterPause, fetchPart, listen, oneAtATime, redrawRegions } from "./live.js";

const agent = document.querySelector('meta[name="agent"]').content;
const refresh = oneAtATime(async () => redrawRegions(document, await fetchPart(location.href, "page")), 500);

const refreshSoon = afterPause(refresh);
listen(({ pause }) => refreshSoon(pause), `?agent=${agent}`);
