// A press means what was on the screen when the user decided on it. For a moment after the page is
// redrawn, one that would now do something else is refused. So is the second half of a double click
// that lands on another button.

import { tell } from "./messages.js";

const MOMENT_MILLISECONDS = 750;
// Whoever works by keys is waiting for the next card, and takes it in sooner.
const GLANCE_MILLISECONDS = 400;
const SAME_SPOT_PIXELS = 24;
const CONTROLS = "a, button, input, label, select, summary";
const page = document.getElementById("page");

// A press is a `key` or an `area` of the screen, with its `meaning`.
let lastPress = null;
// What presses meant a moment ago, the latest first. Each matters only `until` some time.
let earlierPresses = [];

function recentPresses() {
  return earlierPresses.filter(({ until }) => performance.now() < until);
}

function remember(presses, milliseconds) {
  const until = performance.now() + milliseconds;
  earlierPresses = [...presses.map((press) => ({ ...press, until })), ...recentPresses()];
}

// The [data-key] control of the current card, or else one that belongs to no card.
export function controlFor(key) {
  const card = document.activeElement.closest("[data-stop]");
  return [...page.querySelectorAll("[data-key]")].find((control) => {
    const ownCard = control.closest("[data-stop]");
    return control.dataset.key === key && (ownCard === card || ownCard === null);
  });
}

export function pressKey(key, button) {
  const earlier = recentPresses().find((press) => press.key === key);
  if (accept(keyPress(button), earlier)) {
    button.click();
  } else {
    // The keys that follow a lost one were meant for another card.
    page.querySelector("main").focus({ preventScroll: true });
  }
}

// Whoever moves to another card has chosen what the keys act on.
export function forgetKeys() {
  earlierPresses = earlierPresses.filter((press) => !press.key);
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

// Note a press and return true, unless the same press meant something else a moment ago.
function accept(press, earlier) {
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
  const earlier = recentPresses().find((each) => each.area && contains(each.area, x, y));
  if (!accept(press, earlier)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (press.meaning) {
    // The button may open or close something at once, and so put another under the pointer.
    remember([press], MOMENT_MILLISECONDS);
  }
}

function contains(area, x, y) {
  return area.left <= x && x <= area.right && area.top <= y && y <= area.bottom;
}

document.addEventListener("click", onClick, { capture: true });

// Every click and key that would press a button just now.
function everyPress() {
  const buttons = [...page.querySelectorAll("button")];
  const clicks = buttons.filter(isRendered).map((button) => ({
    area: button.getBoundingClientRect(),
    meaning: meaningOf(button),
  }));
  const keys = new Set(buttons.map((button) => button.dataset.key));
  const keyControls = [...keys].map(controlFor).filter(Boolean);
  return [...clicks, ...keyControls.map(keyPress)];
}

// Older browsers can't tell, so there every button counts.
function isRendered(button) {
  return button.checkVisibility?.({ contentVisibilityAuto: true }) ?? true;
}

// Draw a change that the user didn't ask for. Every press that it alters is in doubt.
export function guardChange(redraw) {
  const presses = everyPress();
  redraw();
  const unchanged = new Set(everyPress().map((press) => JSON.stringify(press)));
  const changed = presses.filter((press) => !unchanged.has(JSON.stringify(press)));
  remember(changed, MOMENT_MILLISECONDS);
}

// Draw the answer to the user's own action on `form`. They expect its card to give way to the next,
// whose keys they may have read already. So only two presses are in doubt: a repeat of the last
// one, and a key that doesn't do what it did on that next card.
export function guardAnswer(redraw, form) {
  const card = form.closest("[data-stop]");
  const nextCard = card?.nextElementSibling?.closest("[data-stop]");
  const nextButtons = nextCard ? [...nextCard.querySelectorAll("button[data-key]")] : [];
  const expected = nextButtons.map(keyPress);
  redraw();
  earlierPresses = [];
  remember(expected, GLANCE_MILLISECONDS);
  if (lastPress?.meaning) {
    remember([lastPress], lastPress.key ? GLANCE_MILLISECONDS : MOMENT_MILLISECONDS);
  }
  lastPress = null;
}
