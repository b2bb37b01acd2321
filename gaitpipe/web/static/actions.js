// Send forms to the JSON API. A form, or the button that submits it, says how:
//   data-api      the method and the path
//   data-with     the id of another form, whose fields are sent too
//   data-confirm  a question to ask first, where {name} stands for the field called name
//   data-done     what to say afterwards
//   data-then     the page to go to afterwards, where {id} stands for the id in the answer
//   data-focus    the id of what to carry on from afterwards
// Each request carries the page's marks, and is refused if what it touches has changed.

import { call } from "./api.js";
import { insistOnConsent } from "./consent.js";
import { cards, turnTo } from "./keys.js";
import { confirmed, tell } from "./messages.js";
import { holdRefreshing, refresh, seenMarks } from "./refresh.js";

const HURRIED = "The last step wasn't finished, so that press did nothing.";

// Only one form is sent at a time. A second would be about a page that is already out of date.
let formBeingSent = null;
// Whether a press was lost because it came while that form was being sent.
let wasHurried = false;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const button = event.submitter;
  const action = { ...form.dataset, ...button?.dataset };
  if (!action.api) return;
  event.preventDefault();
  if (formBeingSent) {
    if (formBeingSent !== form) noteHurry();
    return;
  }

  const otherForm = document.getElementById(action.with);
  if (otherForm && Object.keys(fieldsOf([otherForm])).length === 0) {
    tell("Tick a walk first.", { problem: true });
    return;
  }
  // The page may refresh behind the question, so what the user saw is noted first.
  const forms = otherForm ? [form, otherForm] : [form];
  const body = { ...fieldsOf(forms), seen: seenMarks() };
  if (action.confirm) {
    const question = action.confirm.replace(/\{(\w+)\}/g, (whole, field) => body[field] ?? whole);
    if (!(await confirmed(question, button.textContent))) return;
  }
  await send(action, forms, body);
});

// A key is lost too if its button has yet to come, as Undo's has during the first change.
document.addEventListener("shortcut", () => {
  if (formBeingSent) noteHurry();
});

async function send(action, forms, body) {
  const [form] = forms;
  const [method, path] = action.api.split(" ");
  setFormBeingSent(form);
  try {
    const answer = await call(method, path, body);
    if (action.then) {
      location.assign(action.then.replace("{id}", answer.id));
      return;
    }
    forms.forEach((each) => each.reset());
    await showAnswer(form, action);
    setFormBeingSent(null);
  } catch (error) {
    setFormBeingSent(null);
    if (error.code === "consent_needed") insistOnConsent(form);
    tell(error.message, { problem: true });
    refresh();
  }
}

function noteHurry() {
  wasHurried = true;
  tell(HURRIED);
}

function setFormBeingSent(form) {
  formBeingSent = form;
  wasHurried = false;
  holdRefreshing(form !== null);
}

// Redraw the page, say what was done, and put the focus where a keyboard user carries on.
async function showAnswer(form, action) {
  const place = form.closest("[tabindex='-1']:not(main)") ?? form;
  const cardIndex = Math.max(cards().indexOf(place), 0);
  await refresh({ answering: form });

  if (wasHurried) {
    tell(HURRIED);
    // The keys that follow a lost one were meant for another card, so no card takes them.
    focusPage();
    return;
  }
  tell(action.done ?? "");
  if (action.focus) {
    turnToOrPage(document.getElementById(action.focus)?.closest("[tabindex='-1']"));
  } else if (document.activeElement === document.body) {
    // The button that was pressed has gone. Carry on from the same card, or else the next.
    if (place.isConnected) place.focus({ preventScroll: true });
    else turnToOrPage(cards()[cardIndex] ?? cards().at(-1));
  }
}

function turnToOrPage(card) {
  if (card) turnTo(card);
  else focusPage();
}

function focusPage() {
  document.querySelector("main").focus({ preventScroll: true });
}

// The forms' fields as one object. Those named like `walks[]` make a list.
function fieldsOf(forms) {
  const fields = {};
  for (const form of forms) {
    for (const [name, value] of new FormData(form)) {
      if (name.endsWith("[]")) {
        const listName = name.slice(0, -"[]".length);
        fields[listName] ??= [];
        fields[listName].push(value);
      } else {
        fields[name] = value;
      }
    }
  }
  return fields;
}
