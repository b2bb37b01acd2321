// Work through cards by keyboard. J and K move between the [data-stop] cards, and any other key presses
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
document.addEventListener("pointerdown", () => (isTyping = false));

document.addEventListener("keydown", (event) => {
  const { target, repeat, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.closest("dialog")) return;
  const key = event.key.toLowerCase();
  const current = target.closest("[data-stop]");
  if (["enter", "escape", "tab"].includes(key)) isTyping = false;
  if (key === "escape") return current?.focus();
  if (target.closest(`select, ${TEXT_FIELDS}`) || !/^\w$/.test(key)) return;
  if (isTyping) return tell("The page changed while you were typing. Press Esc to go on.");
  if (key in STEPS) {
    forgetKeys();
    return turnTo(cards()[current ? cards().indexOf(current) + STEPS[key] : 0]);
  }
  // A key that is held down must not answer for the cards that follow.
  if (repeat) return;
  const control = controlFor(key);
  if (control?.matches("input")) {
    event.preventDefault();
    return control.focus();
  }
  document.dispatchEvent(new Event("shortcut")); // actions.js listens for those that come too early.
  if (control) pressKey(key, control);
});
