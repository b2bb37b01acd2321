// Tell the user something, or ask them before a step that can't be undone.

const NEWS_MILLISECONDS = 5000;
const toast = document.getElementById("toast");
const dialog = document.getElementById("confirm");
let timer;

// Problems stay until they are dismissed or replaced.
export function tell(text, { problem = false } = {}) {
  clearTimeout(timer);
  toast.querySelector("span").textContent = text;
  toast.classList.toggle("problem", problem);
  if (!problem) timer = setTimeout(() => tell(""), NEWS_MILLISECONDS);
}

// Resolves to whether the user chose the button that is labelled `action`.
export function confirmed(question, action) {
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

toast.querySelector("button").onclick = () => tell("");
for (const button of dialog.querySelectorAll("button")) {
  button.onclick = () => dialog.close(button.value);
}
