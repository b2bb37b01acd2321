// Ask for a tick that someone has agreed, whenever a form names a person who isn't enrolled yet.

const folded = (name) => name.normalize("NFKC").trim().toUpperCase().toLowerCase();

// How the gallery spells this name, if it has it.
export function enrolledAs(name) {
  const names = [...document.getElementById("names").options].map((option) => option.value);
  return names.find((each) => folded(each) === folded(name));
}

export function askForConsent(form, names) {
  const part = form.querySelector(".consent");
  const given = JSON.stringify(names);
  const unknown = names.filter((name) => name.trim() && (part.dataset.insisted === given || !enrolledAs(name)));
  // A tick that was given for some people doesn't carry over to others.
  if (part.dataset.asked !== JSON.stringify(unknown)) form.elements.agreed.checked = false;
  Object.assign(part.dataset, { given, asked: JSON.stringify(unknown) });
  part.hidden = form.elements.agreed.disabled = !unknown.length;
}

// The gallery has the last word on who is new.
export function insistOnConsent(form) {
  const part = form.querySelector(".consent");
  if (part) part.dataset.insisted = part.dataset.given;
}

function update() {
  for (const form of document.querySelectorAll("form.naming")) askForConsent(form, [form.elements.name.value]);
}

update();
document.addEventListener("input", update);
document.addEventListener("refreshed", update);
