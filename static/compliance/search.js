// The Audit page's filters: date pickers, presets, and an export of whatever the form says now.

const search = document.querySelector("form.search");

for (const picker of search.querySelectorAll("[data-picks]")) {
  const input = document.getElementById(picker.dataset.picks);
  picker.addEventListener("change", () => (input.value = picker.value));
  picker.addEventListener("click", () => picker.showPicker());
}

for (const preset of search.querySelectorAll("[data-since]")) {
  preset.addEventListener("click", () => {
    search.elements.since.value = preset.dataset.since;
    search.elements.until.value = preset.dataset.until;
    search.requestSubmit();
  });
}

document.querySelector("[data-opens=export]")?.addEventListener("click", () => {
  const scope = document.querySelector("#export [data-scope]");
  const given = [...search.elements].filter((field) => field.name && field.value.trim());
  scope.replaceChildren(...given.flatMap(describe));
  for (const note of document.querySelectorAll("#export [data-if]")) {
    const names = note.dataset.if.split(" ");
    note.hidden = !(given.length ? names.includes("any") || given.some(({ name }) => names.includes(name)) : names.includes("none"));
  }
});

function describe(field) {
  const make = (tag, values) => Object.assign(document.createElement(tag), values);
  const value = make("dd", { textContent: field.selectedOptions?.[0].text ?? field.value });
  value.append(make("input", { type: "hidden", name: field.name, value: field.value }));
  return [make("dt", { textContent: field.labels[0].textContent.replace(/:$/, "") }), value];
}
