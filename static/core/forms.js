// What every form gets: it is safe to reload or come back to, and what was typed outlasts a lapsed sign-in.
//   data-interrupts  marks a page that can come between a form and its answer, such as signing in
//   data-resumes     a button that has the server draw its form again from what was typed

const DRAFT = "sayso.draft";
const TOKEN = "csrfmiddlewaretoken";

let inUse = null; // The form that was last typed in or sent.

// A page that answers a form takes an address at which the server shows that answer again.
const result = document.querySelector('meta[name="result"]');
if (result) history.replaceState(null, "", `?${result.content}`);

/** The server takes the same fields from the same page for a second click. After this, they are a new submission. */
export function renew(form) {
  hiddenField(form, "submission").value = Math.random();
  inUse = null;
}

function hiddenField(form, name) {
  return form.querySelector(`input[name="${CSS.escape(name)}"]`) ?? form.appendChild(Object.assign(document.createElement("input"), { type: "hidden", name }));
}

const postedForms = () => [...document.querySelectorAll('form[method="post"]')];
const target = (form) => new URL(form.getAttribute("action") ?? "", location).pathname;
// Several forms of one page may share an address.
const place = (form) => `${target(form)} ${postedForms().filter((each) => target(each) === target(form)).indexOf(form)}`;

const interrupts = document.querySelector("[data-interrupts]") !== null;
const { person } = document.body.dataset;

for (const type of ["input", "submit"]) addEventListener(type, ({ target }) => (inUse = target.closest("form") ?? inUse));

addEventListener("pagehide", () => {
  if (interrupts || !postedForms().includes(inUse) || inUse.querySelector("[type=password]")) return;
  const fields = [...new FormData(inUse)].filter(([name, value]) => name !== TOKEN && typeof value === "string");
  sessionStorage.setItem(DRAFT, JSON.stringify({ person, place: place(inUse), fields }));
});

function restore(form, fields) {
  const typed = new URLSearchParams(fields);
  // Hidden fields too: they say which version was edited, so a change made meanwhile is still noticed.
  for (const control of form.querySelectorAll("input[name], textarea[name], select[name]")) {
    const values = typed.getAll(control.name);
    if (control.matches("[type=checkbox], [type=radio]")) control.checked = values.includes(control.value);
    else if (control.options) for (const option of control.options) option.selected = values.includes(option.value);
    else if (values.length === 1 && form.elements[control.name] === control) control.value = values[0];
  }
  const resume = form.querySelector("[data-resumes]");
  if (!resume) return form.closest("dialog")?.showModal();
  for (const [name, value] of fields) if (!form.elements[name]) hiddenField(form, name).value = value;
  form.requestSubmit(resume);
}

function takeDraft() {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  if (!draft) return;
  if (interrupts) return sessionStorage.setItem(DRAFT, JSON.stringify({ ...draft, interrupted: true }));
  sessionStorage.removeItem(DRAFT);
  const form = postedForms().find((each) => place(each) === draft.place);
  if (form && draft.interrupted && draft.person === person) restore(form, draft.fields);
}

takeDraft();
addEventListener("pageshow", ({ persisted }) => persisted && postedForms().forEach(renew));
