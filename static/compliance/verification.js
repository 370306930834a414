// "Verify now" and its progress, without losing what is typed in the search.

const POLL_MILLISECONDS = 1000;
const find = (root = document) => root.querySelector("#verification");

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!find().contains(form)) return;
  event.preventDefault();
  form.querySelector("button").disabled = true;
  const headers = { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value };
  const response = await fetch(form.action, { method: "POST", headers, redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect") follow();
  else form.submit(); // The answer says what is wrong.
});

async function follow() {
  const response = await fetch(find().dataset.url).catch(() => null);
  if (response?.ok) {
    const fresh = find(new DOMParser().parseFromString(await response.text(), "text/html"));
    // Either the sign-in has lapsed, or the banner above has to change too.
    if (fresh?.dataset.failed !== find().dataset.failed) return location.reload();
    find().replaceWith(fresh);
    if (!("running" in fresh.dataset)) return;
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

if ("running" in find().dataset) follow();
