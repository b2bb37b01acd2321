// Work through cards by keyboard. J and K move between the [data-stop] cards, and any other key presses
// the [data-key] control of the current card, or else one that belongs to no card.

const STEPS = { j: 1, k: -1 };

document.querySelector("[data-stop]")?.focus({ preventScroll: true });

document.addEventListener("keydown", (event) => {
  const { target, repeat, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.closest("dialog, select, [type=text], [type=search]")) return;
  const key = event.key.toLowerCase();
  const cards = [...document.querySelectorAll("[data-stop]")];
  const current = target.closest("[data-stop]");
  if (key in STEPS) return cards[current ? cards.indexOf(current) + STEPS[key] : 0]?.focus();
  const controls = [...document.querySelectorAll("[data-key]")].filter((each) => each.dataset.key === key);
  const control = controls.find((each) => [current, null].includes(each.closest("[data-stop]")));
  // A key that is held down must not answer for the cards that follow.
  if (!control || repeat) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
