// Work through cards by keyboard. J and K move between the [data-stop] cards, and any other key presses
// the [data-key] control of the current card, or else one that belongs to no card.

import { controlFor, forgetKeys, pressKey } from "./presses.js";

const STEPS = { j: 1, k: -1 };
export const cards = () => [...document.querySelectorAll("[data-stop]")];
let hadCards = false;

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

document.addEventListener("keydown", (event) => {
  const { target, repeat, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.closest("dialog")) return;
  const key = event.key.toLowerCase();
  const current = target.closest("[data-stop]");
  if (key === "escape") return current?.focus();
  if (target.closest("select, [type=text], [type=search]")) return;
  if (key in STEPS) {
    forgetKeys();
    return turnTo(cards()[current ? cards().indexOf(current) + STEPS[key] : 0]);
  }
  const control = controlFor(key);
  // A key that is held down must not answer for the cards that follow.
  if (!control || repeat) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else pressKey(key, control);
});
