// The browser downloads an export by itself. This only asks the server how far it has got.

const POLL_MILLISECONDS = 500;
const MAX_SILENT_POLLS = 60;

const form = document.querySelector("#export form");
const panel = form.querySelector("[data-progress]");
const bar = panel.querySelector("progress");
const status = panel.querySelector("[role=status]");
const notice = panel.querySelector("[role=alert]");
const button = form.querySelector(".primary");

form.addEventListener("submit", async () => {
  // crypto.randomUUID is closed to pages served over plain HTTP.
  const digit = () => Math.floor(Math.random() * 16).toString(16);
  const ticket = (form.elements.ticket.value = "8-4-4-4-12".replace(/\d+/g, (n) => Array.from({ length: n }, digit).join("")));
  panel.hidden = false;
  notice.hidden = button.disabled = true;
  bar.removeAttribute("value");
  status.textContent = status.dataset.running;
  const { done, problem } = await follow(`${form.action}${ticket}/`);
  button.disabled = false;
  panel.hidden = done === null;
  status.textContent = status.dataset[done !== 1 ? "failed" : problem ? "unsound" : "done"];
  notice.innerHTML = problem ?? "";
  notice.hidden = !problem;
});

async function follow(url) {
  for (let silent = 0; silent < MAX_SILENT_POLLS; silent++) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    const { done, problem } = await fetch(url).then((response) => response.json()).catch(() => ({ done: null }));
    if (done === null) continue;
    silent = 0;
    bar.value = Math.max(done, 0);
    if (Math.abs(done) === 1) return { done, problem };
  }
  return { done: null };
}
