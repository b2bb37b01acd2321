// Send forms to the JSON API. A form, or the button that submits it, says how:
//   data-api      the method and the path
//   data-confirm  a question to ask first
//   data-done     what to say afterwards
//   data-then     the page to go to afterwards, where {id} stands for the id in the answer

import { call } from "./api.js";
import { confirmed, tell } from "./messages.js";
import { refresh } from "./refresh.js";

const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  const action = { ...form.dataset, ...button?.dataset };
  if (!action.api) return;
  event.preventDefault();
  if (sending.has(form)) return;
  if (action.confirm && !(await confirmed(action.confirm, button.textContent))) return;
  sending.add(form);
  try {
    await perform(action, form);
  } catch (error) {
    tell(error.message, { problem: true });
    await refresh();
  } finally {
    sending.delete(form);
  }
});

async function perform(action, form) {
  const [method, path] = action.api.split(" ");
  const answer = await call(method, path, values(form));
  if (action.then) return location.assign(action.then.replace("{id}", answer.id));
  const surroundings = form.closest("[tabindex='-1']");
  form.reset();
  tell(action.done ?? "");
  await refresh();
  // The button that was pressed has often gone. Keyboard users carry on from the same card.
  if (document.activeElement === document.body) {
    (surroundings?.isConnected ? surroundings : document.querySelector("main")).focus({ preventScroll: true });
  }
}

// Fields named like `walks[]` make a list.
function values(form) {
  const body = {};
  for (const [name, value] of new FormData(form)) {
    if (name.endsWith("[]")) (body[name.slice(0, -2)] ??= []).push(value);
    else body[name] = value;
  }
  return body;
}
