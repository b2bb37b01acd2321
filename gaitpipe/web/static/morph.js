// Make an element look like a fresh copy of itself, changing only what differs.
// Videos go on playing, and what the user has typed, ticked or unfolded stays.

// Children that agree in these are matched in their order.
const IDENTITY = ["nodeName", "id", "type"];

export function morph(old, fresh) {
  // A walk keeps its tick when it moves to another card, and moving an element takes its focus.
  const boxes = [...old.querySelectorAll("[type=checkbox][id]")];
  const ticks = new Map(boxes.map((box) => [box.id, box.checked]));
  const focused = document.activeElement;
  morphNode(old, fresh);
  for (const [id, checked] of ticks) {
    const box = document.getElementById(id);
    if (box) box.checked = checked;
  }
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

// An element marked data-scripted belongs to another script, and is left alone.
function morphNode(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.hasAttribute("data-scripted") && !old.isEqualNode(fresh)) {
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const freshChildren = [...fresh.childNodes];
  const unmatched = [...old.childNodes];
  const matches = freshChildren.map((child) => takeMatch(child, unmatched));
  unmatched.forEach((child) => child.remove());

  freshChildren.forEach((child, index) => {
    const match = matches[index];
    const wanted = match ?? child;
    const present = old.childNodes[index] ?? null;
    if (present !== wanted) old.insertBefore(wanted, present);
    if (match) morphNode(match, child);
  });
}

// Remove from `candidates` the first node that stands for `child`, and return it, or else null.
function takeMatch(child, candidates) {
  const index = candidates.findIndex((each) => IDENTITY.every((key) => each[key] === child[key]));
  if (index < 0) return null;
  const [match] = candidates.splice(index, 1);
  return match;
}
