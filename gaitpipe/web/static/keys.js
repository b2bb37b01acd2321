// Work through cards by keyboard. J and K move between the [data-stop] cards. Any other key presses
// the [data-key] control of the current card, or else one that belongs to no card.

import { tell } from "./messages.js";
import { controlFor, forgetKeys, pressKey } from "./presses.js";

const STEPS = { j: 1, k: -1 };
const TEXT_FIELDS = "[type=text], [type=search]";
export const cards = () => [...document.querySelectorAll("[data-stop]")];
let hadCards = false;
// If a refresh takes a field away, the rest of what was meant for it must not work as keys.
let isTyping = false;

// Focusing alone would leave a card that is partly in sight under the undo bar.
export function turnTo(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function focusFirstCardToCome() {
  if (!hadCards) cards()[0]?.focus({ preventScroll: true });
  hadCards = cards().length > 0;
}

focusFirstCardToCome();
document.addEventListener("refreshed", focusFirstCardToCome);

function noteTyping({ target }) {
  if (target.matches(TEXT_FIELDS)) isTyping = true;
}

document.addEventListener("focusin", noteTyping);
document.addEventListener("input", noteTyping);
document.addEventListener("pointerdown", () => {
  isTyping = false;
});

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog")) return;
  const key = event.key.toLowerCase();
  const currentCard = target.closest("[data-stop]");
  if (["enter", "escape", "tab"].includes(key)) isTyping = false;
  if (key === "escape") {
    currentCard?.focus();
    return;
  }
  const isLetterOrDigit = /^\w$/.test(key);
  if (!isLetterOrDigit || target.closest(`select, ${TEXT_FIELDS}`)) return;

  if (isTyping) {
    tell("The page changed while you were typing. Press Esc to go on.");
  } else if (key in STEPS) {
    moveFrom(currentCard, STEPS[key]);
  } else if (!event.repeat) {
    // A key that is held down must not answer for the cards that follow.
    useShortcut(key, event);
  }
});

function moveFrom(card, step) {
  forgetKeys();
  const index = card ? cards().indexOf(card) + step : 0;
  turnTo(cards()[index]);
}

function useShortcut(key, event) {
  const control = controlFor(key);
  if (control?.matches("input")) {
    event.preventDefault();
    control.focus();
    return;
  }
  // actions.js listens for shortcuts that come too early.
  document.dispatchEvent(new Event("shortcut"));
  if (control) pressKey(key, control);
}
