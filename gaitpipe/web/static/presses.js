// A press means what was on the screen when the user decided on it. For a moment after the page is
// redrawn, one that would now do something else is refused, as is the second half of a double click.

import { tell } from "./messages.js";

const MOMENT_MILLISECONDS = 750;
// Whoever works by keys is waiting for the next card, and takes it in sooner.
const GLANCE_MILLISECONDS = 400;
const SAME_SPOT_PIXELS = 24;
const CONTROLS = "a, button, input, label, select, summary";
const page = document.getElementById("page");

// A press is a `key` or an `area` of the screen, with its `meaning`.
let lastPress = null;
// What presses meant a moment ago, the latest first, each `until` it no longer matters.
let before = [];
const recent = () => before.filter(({ until }) => performance.now() < until);

function remember(presses, milliseconds) {
  const until = performance.now() + milliseconds;
  before = [...presses.map((press) => ({ ...press, until })), ...recent()];
}

// The [data-key] control of the current card, or else one that belongs to no card.
export function controlFor(key) {
  const card = document.activeElement.closest("[data-stop]");
  const controls = [...page.querySelectorAll("[data-key]")].filter((each) => each.dataset.key === key);
  return controls.find((each) => [card, null].includes(each.closest("[data-stop]")));
}

export function pressKey(key, button) {
  const earlier = recent().find((each) => each.key === key);
  if (allows(keyPress(button), earlier)) return button.click();
  // The keys that follow a lost one were meant for another card.
  page.querySelector("main").focus({ preventScroll: true });
}

// Whoever moves to another card has chosen what the keys act on.
export function forgetKeys() {
  before = before.filter((each) => !each.key);
}

const keyPress = (button) => ({ key: button.dataset.key, meaning: meaningOf(button) });

// The request that a button would send, apart from what the user types or ticks.
function meaningOf(button) {
  if (!button) return null;
  const action = { ...button.form?.dataset, ...button.dataset };
  if (!action.api) return button.textContent;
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

function onClick(event) {
  // A click that a key or a script made has no place on the screen.
  if (!event.detail || !event.target.closest(CONTROLS)) return;
  const { clientX: x, clientY: y } = event;
  const reach = SAME_SPOT_PIXELS;
  const area = new DOMRect(x - reach, y - reach, 2 * reach, 2 * reach);
  const press = { area, meaning: meaningOf(event.target.closest("button")) };
  const holds = (box) => box && box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  const earlier = recent().find((each) => holds(each.area));
  if (!allows(press, earlier)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (press.meaning) {
    // The button may open or close something at once, and so put another under the pointer.
    remember([press], MOMENT_MILLISECONDS);
  }
}

document.addEventListener("click", onClick, { capture: true });

function everyPress() {
  const buttons = [...page.querySelectorAll("button")];
  const inSight = buttons.filter((each) => each.checkVisibility?.({ contentVisibilityAuto: true }) ?? true);
  const keys = new Set(buttons.map((each) => each.dataset.key));
  return [
    ...inSight.map((each) => ({ area: each.getBoundingClientRect(), meaning: meaningOf(each) })),
    ...[...keys].map(controlFor).filter(Boolean).map(keyPress),
  ];
}

// For a change that the user didn't ask for. Every press that it alters is in doubt.
export function guardChange(redraw) {
  const presses = everyPress();
  redraw();
  const unchanged = new Set(everyPress().map((press) => JSON.stringify(press)));
  const changed = presses.filter((press) => !unchanged.has(JSON.stringify(press)));
  remember(changed, MOMENT_MILLISECONDS);
}

// For the answer to the user's own action on `form`. They expect its card to give way to the next,
// whose keys they may have read already. Only a repeat is in doubt, or a key that does otherwise.
export function guardAnswer(redraw, form) {
  const card = form.closest("[data-stop]");
  const next = card?.nextElementSibling?.closest("[data-stop]");
  const expected = [...(next?.querySelectorAll("button[data-key]") ?? [])].map(keyPress);
  redraw();
  before = [];
  remember(expected, GLANCE_MILLISECONDS);
  if (lastPress?.meaning) remember([lastPress], lastPress.key ? GLANCE_MILLISECONDS : MOMENT_MILLISECONDS);
  lastPress = null;
}
