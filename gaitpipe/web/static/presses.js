// A press means what was on the screen when the user decided on it. For a moment after the page is
// redrawn, one that would now do something else is refused, as is the second half of a double click.

import { tell } from "./messages.js";

const MOMENT_MILLISECONDS = 600;
const SAME_SPOT_PIXELS = 24;
const page = document.getElementById("page");

// A press is a `key` or an `area` of the screen, with its `meaning`.
let lastPress = null;
// What presses meant before the latest redrawings, each `until` it is too long ago to matter.
let before = [];
const recent = () => before.filter(({ until }) => performance.now() < until);

// The [data-key] control of the current card, or else one that belongs to no card.
export function controlFor(key) {
  const card = document.activeElement.closest("[data-stop]");
  const controls = [...page.querySelectorAll("[data-key]")].filter((each) => each.dataset.key === key);
  return controls.find((each) => [card, null].includes(each.closest("[data-stop]")));
}

export function pressKey(key, button) {
  const press = { key, meaning: meaningOf(button) };
  const earlier = recent().find((each) => each.key === key);
  if (allows(press, earlier)) button.click();
}

// Whoever moves to another card has chosen what the keys act on.
export function forgetKeys() {
  before = before.filter((each) => !each.key);
}

// The request that a button would send, apart from what the user types or ticks.
function meaningOf(button) {
  if (!button?.form) return null;
  const action = { ...button.form.dataset, ...button.dataset };
  const forms = [button.form, document.getElementById(action.with)].filter(Boolean);
  const fields = forms.flatMap((form) => [...form.elements]);
  const given = fields.filter((field) => ["hidden", "checkbox"].includes(field.type));
  return JSON.stringify([action.api, ...given.map((field) => field.value)]);
}

function allows(press, earlier) {
  if (earlier && earlier.meaning !== press.meaning) {
    tell("The page had just changed, so that press did nothing.");
    return false;
  }
  lastPress = press;
  return true;
}

function everyPress() {
  const buttons = [...page.querySelectorAll("button")];
  const inSight = buttons.filter((each) => each.checkVisibility?.({ contentVisibilityAuto: true }) ?? true);
  const keys = new Set(buttons.map((each) => each.dataset.key).filter(controlFor));
  return [
    ...inSight.map((each) => ({ area: each.getBoundingClientRect(), meaning: meaningOf(each) })),
    ...[...keys].map((key) => ({ key, meaning: meaningOf(controlFor(key)) })),
  ];
}

function onClick(event) {
  // A click that a key or a script made has no place on the screen.
  if (!event.detail) return;
  const { clientX: x, clientY: y } = event;
  const reach = SAME_SPOT_PIXELS;
  const area = new DOMRect(x - reach, y - reach, 2 * reach, 2 * reach);
  const press = { area, meaning: meaningOf(event.target.closest("button")) };
  const holds = (box) => box && box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  if (!allows(press, recent().find((each) => holds(each.area)))) event.preventDefault();
}

page.addEventListener("click", onClick, { capture: true });

// Users expect the page to answer their own action, so then only a repeat of it is in doubt.
export function guardRedrawing(redraw, { isAnswer }) {
  const presses = isAnswer ? [lastPress].filter((press) => press?.meaning) : everyPress();
  redraw();
  const unchanged = new Set(isAnswer ? [] : everyPress().map((press) => JSON.stringify(press)));
  const changed = presses.filter((press) => !unchanged.has(JSON.stringify(press)));
  const until = performance.now() + MOMENT_MILLISECONDS;
  before = [...(isAnswer ? [] : recent()), ...changed.map((press) => ({ ...press, until }))];
}
