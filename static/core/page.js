// What every page can do through attributes alone:
//   data-preference="name"  a control whose value this browser remembers
//   data-opens="id"         a button that opens a dialog
//   data-closes             a button that closes the dialog it is in
//   data-copies="id"        a button that copies an element's text, then reads data-copied
//   data-confirm="question" a form that asks before it is sent

export function preference(name, fallback = "") {
  return localStorage.getItem(`sayso.${name}`) ?? fallback;
}

for (const control of document.querySelectorAll("[data-preference]")) {
  const name = control.dataset.preference;
  const isCheckbox = control.type === "checkbox";
  if (isCheckbox) control.checked = preference(name, String(control.defaultChecked)) === "true";
  else control.value = preference(name);
  control.addEventListener("change", () => {
    localStorage.setItem(`sayso.${name}`, isCheckbox ? control.checked : control.value);
    document.documentElement.dataset.theme = preference("theme");
  });
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  const button = target.closest("[data-opens], [data-closes], [data-copies]");
  if (!button) return;
  const { opens, copies } = button.dataset;
  if (opens) document.getElementById(opens).showModal();
  else if (copies) copy(document.getElementById(copies), button);
  else button.closest("dialog").close();
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

async function copy(element, button) {
  // The clipboard is closed to pages served over plain HTTP, where selecting the text is the most we can do.
  getSelection().selectAllChildren(element);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(element.textContent);
  button.textContent = button.dataset.copied ?? button.textContent;
}
