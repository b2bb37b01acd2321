// Narrow the list of people as the user types.

// Without accents or capitals.
function simplified(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
}

function narrow() {
  const search = document.getElementById("search");
  if (!search) return;
  const people = [...document.querySelectorAll("[data-name]")];
  for (const person of people) {
    person.hidden = !simplified(person.dataset.name).includes(simplified(search.value));
  }
  document.getElementById("nobody-found").hidden = people.some((person) => !person.hidden);
}

document.addEventListener("input", narrow);
document.addEventListener("refreshed", narrow);
