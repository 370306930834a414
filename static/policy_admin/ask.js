// Sends the draft to a panel's data-url, and shows the answer in that panel.

const underWay = new Map();

export async function ask(panel, more = []) {
  underWay.get(panel)?.abort();
  const { signal } = underWay.set(panel, new AbortController()).get(panel);
  const body = new URLSearchParams([...new FormData(document.getElementById("draft")), ...more]);
  // With its token in a header, the question is no form's submission, and is answered afresh each time.
  const headers = { "X-CSRFToken": body.get("csrfmiddlewaretoken") };
  body.delete("csrfmiddlewaretoken");
  try {
    // A redirect would lead to the sign-in page.
    const response = await fetch(panel.dataset.url, { method: "POST", body, headers, signal, redirect: "error" });
    if (!response.ok) throw new Error(response.statusText);
    panel.innerHTML = await response.text();
  } catch {
    if (!signal.aborted) show(panel, "no-answer");
  }
}

export function backtest() {
  const panel = document.getElementById("backtest");
  show(panel, "replaying");
  return ask(panel);
}

// An answer about an earlier draft must not pass for one about this draft.
export function forget(panel) {
  underWay.get(panel)?.abort();
  panel.replaceChildren();
}

function show(panel, template) {
  panel.replaceChildren(document.getElementById(template).content.cloneNode(true));
}
