// Send forms to the JSON API. A form, or the button that submits it, says how:
//   data-api      the method and the path
//   data-with     the id of another form, whose fields are sent too
//   data-confirm  a question to ask first, where {name} stands for the field called name
//   data-done     what to say afterwards
//   data-then     the page to go to afterwards, where {id} stands for the id in the answer
//   data-focus    the id of what to carry on from afterwards
// Each request carries the marks that are on the page, and is refused if what it touches has changed.

import { call } from "./api.js";
import { insistOnConsent } from "./consent.js";
import { cards, turnTo } from "./keys.js";
import { confirmed, tell } from "./messages.js";
import { hold, refresh, seen } from "./refresh.js";

// One action at a time: a second would be about a page that is already out of date.
let sending = null;
let wasHurried = false;
const HURRIED = "The last step wasn't finished, so that press did nothing.";

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  const action = { ...form.dataset, ...button?.dataset };
  if (!action.api) return;
  event.preventDefault();
  if (sending === form) return;
  if (sending) return noteHurry();
  // The page may refresh behind the question, so what the user saw is noted first.
  const forms = [form, document.getElementById(action.with)].filter(Boolean);
  const body = { ...values(forms), seen: seen() };
  if (forms[1] && !Object.keys(values([forms[1]])).length) return tell("Tick a walk first.", { problem: true });
  const question = action.confirm?.replace(/\{(\w+)\}/g, (whole, field) => body[field] ?? whole);
  if (question && !(await confirmed(question, button.textContent))) return;
  setSending(form);
  try {
    const answer = await call(...action.api.split(" "), body);
    if (action.then) return location.assign(action.then.replace("{id}", answer.id));
    forms.forEach((each) => each.reset());
    await showAnswer(form, action);
    setSending(null);
  } catch (error) {
    setSending(null);
    if (error.code === "consent_needed") insistOnConsent(form);
    tell(error.message, { problem: true });
    refresh();
  }
});

// A key is lost too if its button has yet to come, as Undo's has during the first change.
document.addEventListener("shortcut", () => sending && noteHurry());

function noteHurry() {
  wasHurried = true;
  tell(HURRIED);
}

function setSending(form) {
  sending = form;
  wasHurried = false;
  hold(Boolean(form));
}

// The button that was pressed has often gone. Keyboard users carry on from the same card, or else the next.
async function showAnswer(form, action) {
  const place = form.closest("[tabindex='-1']:not(main)") ?? form;
  const index = Math.max(cards().indexOf(place), 0);
  await refresh({ answering: form });
  tell(wasHurried ? HURRIED : (action.done ?? ""));
  const main = document.querySelector("main");
  // The keys that follow a lost one were meant for another card, so none takes them until it is chosen.
  if (wasHurried) return main.focus({ preventScroll: true });
  if (action.focus) {
    const wanted = document.getElementById(action.focus)?.closest("[tabindex='-1']");
    return wanted ? turnTo(wanted) : main.focus({ preventScroll: true });
  }
  if (document.activeElement !== document.body) return;
  const next = cards()[index] ?? cards().at(-1);
  if (!place.isConnected && next) turnTo(next);
  else (place.isConnected ? place : main).focus({ preventScroll: true });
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
