// Ask for a tick that someone has agreed, whenever a form names a person who isn't enrolled yet.

export function isNew(name) {
  const enrolled = [...document.getElementById("names").options].map((option) => option.value);
  const tidy = name.normalize("NFC").trim();
  return tidy !== "" && !enrolled.includes(tidy);
}

export function askForConsent(form, needed) {
  form.querySelector(".consent").hidden = !needed;
  form.elements.agreed.disabled = !needed;
  // A tick that was given for one person doesn't carry over to the next.
  if (!needed) form.elements.agreed.checked = false;
}

function update() {
  for (const form of document.querySelectorAll("form.naming")) {
    askForConsent(form, isNew(form.elements.name.value));
  }
}

document.addEventListener("input", update);
document.addEventListener("refreshed", update);
