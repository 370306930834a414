// Keeps countdowns running, by the server's clock rather than this device's.

const URGENT_SECONDS = 60;
// The answer to a form can be shown again later, so the time in it may be old.
if (!document.querySelector('meta[name="result"]')) {
  sessionStorage.setItem("sayso.skew", Date.parse(document.querySelector('meta[name="now"]').content) - Date.now());
}
const skew = Number(sessionStorage.getItem("sayso.skew"));
const formats = Object.fromEntries(
  ["hour", "minute", "second"].map((unit) => [
    unit,
    new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit, unitDisplay: "narrow" }),
  ]),
);

function describe(seconds) {
  const parts = { hour: Math.floor(seconds / 3600), minute: Math.floor(seconds / 60) % 60, second: seconds % 60 };
  // Seconds tick only once they matter, so that a long list stays calm.
  const units = parts.hour ? ["hour", "minute"] : parts.minute >= 5 ? ["minute"] : parts.minute ? ["minute", "second"] : ["second"];
  return units.map((unit) => formats[unit].format(parts[unit])).join(" ");
}

export function tick() {
  const now = Date.now() + skew;
  for (const element of document.querySelectorAll("time[data-countdown]")) {
    const seconds = Math.max(0, Math.floor((Date.parse(element.dateTime) - now) / 1000));
    const text = describe(seconds);
    if (element.textContent !== text) element.textContent = text;
    element.classList.toggle("urgent", seconds < URGENT_SECONDS);
  }
  for (const element of document.querySelectorAll("[data-shown-from]")) {
    element.hidden = now < Date.parse(element.dataset.shownFrom);
  }
}

setInterval(tick, 1000);
tick();
