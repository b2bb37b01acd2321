// The form that takes clips. Enrolling waits for its button; the other jobs start as soon as clips come.

import { recordClip } from "./camera.js";
import { askForConsent, isNew } from "./consent.js";
import { byPerson, chosenFiles, droppedFiles } from "./files.js";
import { tell } from "./messages.js";
import { upload } from "./upload.js";

const LISTED = 6;
const form = document.getElementById("picker");
const { kind, mostGigabytes, mostFiles } = form.dataset;
const fields = form.elements;
const part = (name) => form.querySelector(`[data-part=${name}]`);
const complain = (error) => error.name === "AbortError" || tell(error.message, { problem: true });
let chosen = [];

function add(files) {
  if (!files.length) throw new Error("There are no files in that. Choose a video, or a folder of videos.");
  // Phones and cameras give different clips the same name.
  const taken = new Set(chosen.map(({ path }) => path));
  for (const { path, file } of files) {
    const unused = unusedPath(path, taken);
    taken.add(unused);
    chosen.push({ path: unused, file });
  }
  if (kind === "enrol") showChoice();
  else form.requestSubmit();
}

function unusedPath(path, taken, number = 1) {
  const candidate = number > 1 ? path.replace(/(\.[^./]*)?$/, ` (${number})$&`) : path;
  return taken.has(candidate) ? unusedPath(path, taken, number + 1) : candidate;
}

const namedByFolders = () => fields.who?.value === "several";
const filesToSend = () => (namedByFolders() ? byPerson(chosen) : chosen);

function folderNames() {
  const inFolders = byPerson(chosen).filter(({ path }) => path.includes("/"));
  return [...new Set(inFolders.map(({ path }) => path.split("/")[0]))];
}

function showChoice() {
  const several = namedByFolders();
  const folders = folderNames();
  const items = several ? folders : chosen.map(({ path }) => path);
  const more = items.length > LISTED ? ` and ${items.length - LISTED} more` : "";
  const list = items.slice(0, LISTED).join(", ") || "nobody, as these files are not in folders";
  part("choice").hidden = !chosen.length;
  part("list").textContent = `${several ? "People" : "Chosen"}: ${list}${more}`;
  part("one-name").hidden = several || folders.length < 2;
  part("name").hidden = fields.name.disabled = several;
  part("agreement").textContent = `${several ? "Each of these people" : "This person"} has agreed`;
  askForConsent(form, (several ? items : [fields.name.value]).some(isNew));
}

async function send() {
  const files = filesToSend();
  const size = files.reduce((sum, { file }) => sum + file.size, 0);
  if (!files.length) throw new Error("Choose or record a clip first.");
  if (size > mostGigabytes * 1e9 || files.length > mostFiles) {
    throw new Error(`That is too much. ${part("limit").textContent} Send fewer clips, or shorter ones.`);
  }
  const { name, agreed } = Object.fromEntries(new FormData(form));
  const stop = new AbortController();
  const onProgress = (bytes) => (part("progress").value = bytes / (size || 1));
  part("stop").onclick = () => stop.abort();
  tell("");
  showSending(true);
  location.assign(`jobs/${await upload({ kind, name, agreed }, files, { onProgress, signal: stop.signal })}`);
}

function showSending(sending) {
  part("fields").hidden = sending;
  part("sending").hidden = !sending;
  if (sending) part("stop").focus();
}

form.onsubmit = (event) => {
  event.preventDefault();
  send().catch((error) => {
    if (kind !== "enrol") chosen = [];
    showSending(false);
    complain(error);
  });
};

const take = (promise) => promise.then((files) => files && add(files)).catch(complain);

for (const input of form.querySelectorAll("[type=file]")) {
  input.previousElementSibling.onclick = () => input.click();
  input.onchange = () => take(Promise.resolve(chosenFiles(input))).then(() => (input.value = ""));
}
part("record").onclick = () => take(recordClip().then((file) => file && [{ path: file.name, file }]));

// The whole page takes drops. A near miss would otherwise make the browser leave it to play the video.
document.ondragover = (event) => {
  event.preventDefault();
  form.classList.add("dragging");
};
document.ondragleave = () => form.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  if (part("sending").hidden) take(droppedFiles(event.dataTransfer));
};

if (kind === "enrol") {
  form.oninput = showChoice;
  part("clear").onclick = () => {
    chosen = [];
    showChoice();
  };
  showChoice();
}
