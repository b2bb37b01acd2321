// The form that takes clips. Enrolling waits for its button; the other jobs start as soon as clips come.

import { recordClip } from "./camera.js";
import { askForConsent, enrolledAs, insistOnConsent } from "./consent.js";
import { chosenFiles, droppedFiles, innerFolders, siblingFolders, topFolders, unwrapped } from "./files.js";
import { tell } from "./messages.js";
import { refresh, seen } from "./refresh.js";
import { upload } from "./upload.js";

const LISTED = 6;
const form = document.getElementById("picker");
const { kind, mostGigabytes, mostFiles } = form.dataset;
const fields = form.elements;
const part = (name, within = form) => within.querySelector(`[data-part=${name}]`);
const complain = (error) => error.name === "AbortError" || tell(error.message, { problem: true });
const namedByFolders = () => fields.who?.value === "several";

// Each has the `files` that were given at once, whether they were `recorded` here, and any `question`.
let batches = [];

function add(files, { recorded = false } = {}) {
  if (!files.length) throw new Error("There are no files in that. Choose a video, or a folder of videos.");
  batches.push({ files, recorded, question: kind === "enrol" ? askWhoIsWho(files) : null });
  showChoice();
  if (kind !== "enrol") form.requestSubmit();
}

// Nothing in their shape tells office/ann and office/bob from ann/monday and ann/tuesday.
function askWhoIsWho(files) {
  const inner = innerFolders(files);
  if (!inner.length) return null;
  const question = part("question").content.firstElementChild.cloneNode(true);
  part("outer", question).textContent = listed(topFolders(files));
  part("inner", question).textContent = listed(topFolders(unwrapped(files)));
  for (const radio of question.querySelectorAll("input")) radio.name = `level-${batches.length}`;
  part("questions").append(question);
  return question;
}

const answerTo = (question) => question?.querySelector(":checked")?.value;

function filesToSend() {
  const taken = new Set();
  return batches
    .flatMap(({ files, question }) => (namedByFolders() && answerTo(question) === "inner" ? unwrapped(files) : files))
    .map(({ path, file }) => {
      // Phones and cameras give different clips the same name.
      const unused = path.endsWith("/") ? path : unusedPath(path, taken);
      taken.add(unused);
      return { path: unused, file };
    });
}

function unusedPath(path, taken, number = 1) {
  const candidate = number > 1 ? path.replace(/(\.[^./]*)?$/, ` (${number})$&`) : path;
  return taken.has(candidate) ? unusedPath(path, taken, number + 1) : candidate;
}

function listed(items) {
  return items.slice(0, LISTED).join(", ") + (items.length > LISTED ? ` and ${items.length - LISTED} more` : "");
}

function showChoice() {
  const files = filesToSend();
  part("choice").hidden = !batches.length;
  part("list").textContent = `Chosen: ${listed(files.map(({ path }) => path))}`;
  if (kind === "enrol") showPeople(files);
}

function showPeople(files) {
  const several = namedByFolders();
  const undecided = several && batches.some(({ question }) => question && !answerTo(question));
  const names = undecided ? [] : several ? topFolders(files) : [fields.name.value];
  // The tick is for all of them, so all are listed.
  const people = `People: ${names.join(", ") || "nobody"}.`;
  const loose = listed(files.map(({ path }) => path).filter((path) => !path.includes("/")));
  if (several && !undecided) part("list").textContent = people + (loose && ` In nobody's folder: ${loose}`);
  part("questions").hidden = part("questions").disabled = !several;
  part("name").hidden = fields.name.disabled = several;
  const known = several ? null : enrolledAs(fields.name.value);
  part("known").textContent = known ? `These walks will be added to ${known}, who is enrolled already.` : "";

  const folders = several ? [] : siblingFolders(files);
  if (part("folders").dataset.asked !== folders.join("/")) fields.one_person.checked = false;
  part("folders").dataset.asked = folders.join("/");
  part("folders").textContent = listed(folders);
  part("one-person").hidden = fields.one_person.disabled = folders.length < 2;

  part("agreement").textContent = `${several ? "Each of these people" : "This person"} has agreed`;
  askForConsent(form, names);
}

function clear() {
  batches.forEach(({ question }) => question?.remove());
  batches = [];
  showChoice();
}

async function send() {
  const files = filesToSend();
  const size = files.reduce((sum, { file }) => sum + (file?.size ?? 0), 0);
  if (!files.length) throw new Error("Choose or record a clip first.");
  if (size > mostGigabytes * 1e9 || files.length > mostFiles) {
    throw new Error(`That is too much. ${part("limit").textContent} Send fewer clips, or shorter ones.`);
  }
  const { name, agreed, one_person } = Object.fromEntries(new FormData(form));
  const stop = new AbortController();
  const onProgress = (bytes) => (part("progress").value = bytes / (size || 1));
  part("stop").onclick = () => stop.abort();
  tell("");
  showSending(true);
  const request = { kind, name, agreed, seen: seen() };
  const id = await upload(request, files, { one_person }, { onProgress, signal: stop.signal });
  batches = [];
  location.assign(`jobs/${id}`);
}

function showSending(sending) {
  part("fields").hidden = sending;
  part("sending").hidden = !sending;
  if (!sending) return;
  part("stop").focus();
  part("sending").scrollIntoView({ block: "center" });
}

form.onsubmit = (event) => {
  event.preventDefault();
  send().catch((error) => {
    // Files can be chosen again, but a recording exists only here.
    if (kind !== "enrol") batches = batches.filter(({ recorded }) => recorded);
    if (error.code === "consent_needed") insistOnConsent(form);
    showSending(false);
    showChoice();
    complain(error);
    refresh();
  });
};

addEventListener("beforeunload", (event) => batches.some(({ recorded }) => recorded) && event.preventDefault());

const take = (promise, options) => promise.then((files) => files && add(files, options)).catch(complain);

for (const input of form.querySelectorAll("[type=file]")) {
  input.previousElementSibling.onclick = () => input.click();
  input.onchange = () => take(Promise.resolve(chosenFiles(input))).then(() => (input.value = ""));
}
part("record").onclick = () => {
  take(recordClip().then((file) => file && [{ path: file.name, file }]), { recorded: true });
};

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

form.oninput = showChoice;
document.addEventListener("refreshed", showChoice);
part("clear").onclick = clear;
showChoice();
