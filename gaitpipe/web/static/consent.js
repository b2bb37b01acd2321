// Ask for a tick that someone has agreed, whenever a form names a person who isn't enrolled.

const folded = (name) => name.normalize("NFKC").trim().toUpperCase().toLowerCase();

// How the gallery spells this name, if it has it.
export function enrolledAs(name) {
  const names = [...document.getElementById("names").options].map((option) => option.value);
  return names.find((each) => folded(each) === folded(name));
}

// Show the form's tick box if any of the names is new. The box remembers three lists of names:
//   data-given     those that are in the form
//   data-asked     those that the tick is for
//   data-insisted  those for which the gallery has refused the form without a tick
export function askForConsent(form, names) {
  const consent = form.querySelector(".consent");
  const tick = form.elements.agreed;
  const given = JSON.stringify(names);
  const isInsisted = consent.dataset.insisted === given;
  const newNames = names.filter((name) => name.trim() && (isInsisted || !enrolledAs(name)));
  const asked = JSON.stringify(newNames);
  // A tick that was given for some people doesn't carry over to others.
  if (consent.dataset.asked !== asked) tick.checked = false;
  consent.dataset.given = given;
  consent.dataset.asked = asked;
  consent.hidden = newNames.length === 0;
  tick.disabled = consent.hidden;
}

// The gallery has the last word on who is new.
export function insistOnConsent(form) {
  const consent = form.querySelector(".consent");
  if (consent) consent.dataset.insisted = consent.dataset.given;
}

function update() {
  for (const form of document.querySelectorAll("form.naming")) {
    askForConsent(form, [form.elements.name.value]);
  }
}

update();
document.addEventListener("input", update);
document.addEventListener("refreshed", update);
