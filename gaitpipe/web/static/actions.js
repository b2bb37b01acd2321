// Send forms to the JSON API. A form, or the button that submits it, says how:
//   data-api      the method and the path
//   data-with     the id of another form, whose fields are sent too
//   data-confirm  a question to ask first, where {name} stands for the field called name
//   data-expect   a token that the gallery must still have, if not just its identity
//   data-done     what to say afterwards
//   data-then     the page to go to afterwards, where {id} stands for the id in the answer

import { call } from "./api.js";
import { insistOnConsent } from "./consent.js";
import { confirmed, tell } from "./messages.js";
import { page, refresh } from "./refresh.js";

const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  const action = { ...form.dataset, ...button?.dataset };
  if (!action.api) return;
  event.preventDefault();
  const place = form.closest("[tabindex='-1']:not(main)") ?? form;
  if (sending.has(place)) return;
  // The page may refresh behind the question, so what the user saw is noted first.
  const forms = [form, document.getElementById(action.with)].filter(Boolean);
  const body = values(forms);
  const expected = action.expect ?? page.dataset.identity;
  if (forms[1] && !Object.keys(values([forms[1]])).length) return tell("Tick a walk first.", { problem: true });
  const question = action.confirm?.replace(/\{(\w+)\}/g, (whole, field) => body[field] ?? whole);
  if (question && !(await confirmed(question, button.textContent))) return;
  sending.add(place);
  try {
    const answer = await call(...action.api.split(" "), body, { expected });
    if (action.then) return location.assign(action.then.replace("{id}", answer.id));
    forms.forEach((each) => each.reset());
    tell(action.done ?? "");
    await refreshKeepingFocus(place);
  } catch (error) {
    if (error.code === "consent_needed") insistOnConsent(form);
    tell(error.message, { problem: true });
    // Waiting for this would ignore the form if it is sent again at once.
    refresh();
  } finally {
    sending.delete(place);
  }
});

// The button that was pressed has often gone. Keyboard users carry on from the same card, or else the next.
async function refreshKeepingFocus(place) {
  const cards = () => [...page.querySelectorAll("[data-stop]")];
  const index = Math.max(cards().indexOf(place), 0);
  await refresh();
  if (document.activeElement !== document.body) return;
  const next = cards()[index] ?? cards().at(-1);
  if (!place.isConnected && next) next.focus();
  else (place.isConnected ? place : page.querySelector("main")).focus({ preventScroll: true });
}

// Fields named like `walks[]` make a list.
function values(forms) {
  const body = {};
  for (const [name, value] of forms.flatMap((form) => [...new FormData(form)])) {
    if (name.endsWith("[]")) (body[name.slice(0, -2)] ??= []).push(value);
    else body[name] = value;
  }
  return body;
}
