// The socket that says when to look again, and the means to redraw parts of a page without disturbing the reader.

const ACCESS_LOST = 4403;
const RETRY_MILLISECONDS = [500, 1000, 2000, 5000];

/**
 * Call `onNews({rows, pause})` after each change. With no rows, anything may have changed. `pause` is how many
 * milliseconds the server would like this page to wait before it fetches a list.
 */
export function listen(onNews, query = "") {
  const indicator = document.getElementById("connection");
  let failures = 0;

  (function connect() {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/live${query}`);
    socket.onmessage = ({ data }) => {
      indicator.dataset.state = "live";
      failures = 0;
      onNews(JSON.parse(data));
    };
    socket.onclose = ({ code }) => {
      if (code === ACCESS_LOST) return location.reload();
      indicator.dataset.state = "lost";
      // A proxy may refuse sockets altogether, or the session may have ended meanwhile. Fetching finds out.
      if (failures) onNews({ rows: [], pause: 0 });
      setTimeout(connect, RETRY_MILLISECONDS[failures++] ?? RETRY_MILLISECONDS.at(-1));
    };
  })();
}

/** Send a request as this page. If the session has ended, go and sign in. */
export async function send(url, part, options = {}) {
  const response = await fetch(url, { ...options, headers: { "Sayso-Part": part } });
  if (!response.redirected) return response;
  location.reload();
  throw new Error("signed out");
}

export async function fetchPart(url, part) {
  const response = await send(url, part);
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  return parse(await response.text());
}

export function parse(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

/** Call `work` after a pause. While one pause is running, only a shorter one makes a difference. */
export function afterPause(work) {
  let timer;
  let dueAt = Infinity;
  return (milliseconds) => {
    if (performance.now() + milliseconds >= dueAt) return;
    clearTimeout(timer);
    dueAt = performance.now() + milliseconds;
    timer = setTimeout(() => {
      dueAt = Infinity;
      work();
    }, milliseconds);
  };
}

/** Run `work` one call at a time. Calls made meanwhile become one more run, and a failed run is tried again. */
export function oneAtATime(work, pauseMilliseconds = 100) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      const failed = await work().then(() => false, () => true);
      wanted ||= failed;
      await new Promise((resume) => setTimeout(resume, failed ? 2000 : pauseMilliseconds));
    }
    running = false;
  };
}

// What the server last sent for each element. Scripts change elements, so their own markup cannot be compared.
const drawnFrom = new WeakMap();

/** Give `element` the content of `fresh`, keeping the focus and whatever has been typed or ticked. */
export function redraw(element, fresh) {
  const html = fresh.innerHTML;
  if ((drawnFrom.get(element) ?? element.innerHTML) === html) return;
  drawnFrom.set(element, html);
  const focused = document.activeElement;
  const hadFocus = element.contains(focused);
  for (const input of element.querySelectorAll("input")) findTwin(input, fresh)?.replaceWith(input);
  element.replaceChildren(...fresh.childNodes);
  if (hadFocus) findTwin(focused, element)?.focus({ preventScroll: true });
}

/** The element under `root` that is the same control or link as `old`. A look-alike in its place is not. */
function findTwin(old, root) {
  const isSame = (other) => (old.id ? other.id === old.id : other.href === old.href && other.name === old.name);
  return [...root.querySelectorAll(old.localName)].find(isSame);
}

/** Redraw each element of `root` that is marked data-live from its namesake in `fresh`. */
export function redrawRegions(root, fresh) {
  for (const region of root.querySelectorAll("[data-live]")) {
    const update = fresh.querySelector(`[data-live="${region.dataset.live}"]`);
    if (update) redraw(region, update);
  }
}
