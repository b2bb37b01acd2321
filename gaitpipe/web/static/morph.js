// Make an element look like a fresh copy of itself, changing only what differs.
// Videos go on playing, and what the user has typed, ticked or unfolded stays.

// Children that agree in these are matched in their order.
const IDENTITY = ["nodeName", "id", "type"];

export function morph(old, fresh) {
  // A walk keeps its tick when it moves to another card, and moving an element takes its focus.
  const ticks = [...old.querySelectorAll("[type=checkbox][id]")].map((box) => [box.id, box.checked]);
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
  const unused = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const index = unused.findIndex((each) => IDENTITY.every((key) => each[key] === child[key]));
    return [index < 0 ? null : unused.splice(index, 1)[0], child];
  });
  unused.forEach((child) => child.remove());
  pairs.forEach(([match, child], index) => {
    const node = match ?? child;
    if (old.childNodes[index] !== node) old.insertBefore(node, old.childNodes[index] ?? null);
    if (match) morphNode(match, child);
  });
}
