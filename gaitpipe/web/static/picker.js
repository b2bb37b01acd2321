// The form that takes clips. Enrolling waits for its button. Other jobs start when clips come.

import { recordClip } from "./camera.js";
import { askForConsent, enrolledAs, insistOnConsent } from "./consent.js";
import {
  chosenFiles,
  droppedFiles,
  innerFolders,
  siblingFolders,
  topFolders,
  unwrapped,
} from "./files.js";
import { tell } from "./messages.js";
import { refresh, seenMarks } from "./refresh.js";
import { upload } from "./upload.js";

const MOST_LISTED = 6;
const form = document.getElementById("picker");
const { kind, mostGigabytes, mostFiles } = form.dataset;
const fields = form.elements;
const part = (name, within = form) => within.querySelector(`[data-part=${name}]`);
const namedByFolders = () => fields.who?.value === "several";

// Each batch has the `files` that were given at once, whether they were `recorded` here, and any
// `question` about its folders.
let batches = [];

function add(files, { recorded = false } = {}) {
  if (!files.length) {
    throw new Error("There are no files in that. Choose a video, or a folder of videos.");
  }
  const question = kind === "enrol" ? askWhoIsWho(files) : null;
  batches.push({ files, recorded, question });
  showChoice();
  if (kind !== "enrol") form.requestSubmit();
}

// Ask which level of nested folders names the people. Nothing in their shape tells office/ann and
// office/bob from ann/monday and ann/tuesday.
function askWhoIsWho(files) {
  if (!innerFolders(files).length) return null;
  const question = part("question").content.firstElementChild.cloneNode(true);
  part("outer", question).textContent = listed(topFolders(files));
  part("inner", question).textContent = listed(topFolders(unwrapped(files)));
  for (const radio of question.querySelectorAll("input")) radio.name = `level-${batches.length}`;
  part("questions").append(question);
  return question;
}

const answerTo = (question) => question?.querySelector(":checked")?.value;

function filesToSend() {
  const toSend = [];
  const takenPaths = new Set();
  for (const { files, question } of batches) {
    const innerArePeople = namedByFolders() && answerTo(question) === "inner";
    for (const { path, file } of innerArePeople ? unwrapped(files) : files) {
      // Phones and cameras give different clips the same name.
      const freePath = path.endsWith("/") ? path : numbered(path, takenPaths);
      takenPaths.add(freePath);
      toSend.push({ path: freePath, file });
    }
  }
  return toSend;
}

// The path itself if it isn't taken, or else the first of "clip (2).mp4", "clip (3).mp4" and so on.
function numbered(path, takenPaths) {
  let candidate = path;
  for (let number = 2; takenPaths.has(candidate); number++) {
    candidate = path.replace(/(\.[^./]*)?$/, (suffix) => ` (${number})${suffix}`);
  }
  return candidate;
}

function listed(items) {
  const first = items.slice(0, MOST_LISTED).join(", ");
  const more = items.length - MOST_LISTED;
  return more > 0 ? `${first} and ${more} more` : first;
}

function showChoice() {
  const files = filesToSend();
  part("choice").hidden = !batches.length;
  part("list").textContent = `Chosen: ${listed(files.map(({ path }) => path))}`;
  if (kind === "enrol") showPeople(files);
}

function showPeople(files) {
  const several = namedByFolders();
  setShown(part("questions"), part("questions"), several);
  setShown(part("name"), fields.name, !several);

  const known = several ? null : enrolledAs(fields.name.value);
  part("known").textContent = known
    ? `These walks will be added to ${known}, who is enrolled already.`
    : "";
  askWhetherOnePerson(several ? [] : siblingFolders(files));

  part("agreement").textContent = several
    ? "Each of these people has agreed"
    : "This person has agreed";
  if (!several) {
    askForConsent(form, [fields.name.value]);
  } else if (batches.some(({ question }) => question && !answerTo(question))) {
    // It is not yet known which folders are the people.
    askForConsent(form, []);
  } else {
    listPeople(files);
    askForConsent(form, topFolders(files));
  }
}

// One tick of consent is for all of them, so all are listed.
function listPeople(files) {
  const people = topFolders(files).join(", ") || "nobody";
  const loose = files.map(({ path }) => path).filter((path) => !path.includes("/"));
  let text = `People: ${people}.`;
  if (loose.length) text += ` In nobody's folder: ${listed(loose)}`;
  part("list").textContent = text;
}

function askWhetherOnePerson(folders) {
  const asked = folders.join("/");
  // A tick that was given for some folders doesn't carry over to others.
  if (part("folders").dataset.asked !== asked) fields.one_person.checked = false;
  part("folders").dataset.asked = asked;
  part("folders").textContent = listed(folders);
  setShown(part("one-person"), fields.one_person, folders.length > 1);
}

// A field that is hidden is also disabled, so that it is neither required nor sent.
function setShown(element, field, isShown) {
  element.hidden = !isShown;
  field.disabled = !isShown;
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
    const limit = part("limit").textContent;
    throw new Error(`That is too much. ${limit} Send fewer clips, or shorter ones.`);
  }
  const { name, agreed, one_person } = Object.fromEntries(new FormData(form));
  const stop = new AbortController();
  const onProgress = (bytes) => {
    part("progress").value = bytes / (size || 1);
  };
  part("stop").onclick = () => stop.abort();
  tell("");
  showSending(true);
  const request = { kind, name, agreed, seen: seenMarks() };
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

addEventListener("beforeunload", (event) => {
  if (batches.some(({ recorded }) => recorded)) event.preventDefault();
});

function complain(error) {
  const wasCancelled = error.name === "AbortError";
  if (!wasCancelled) tell(error.message, { problem: true });
}

// Add the files that a promise gives, if it gives any, or show why it failed.
async function addWhenReady(promisedFiles, options) {
  try {
    const files = await promisedFiles;
    if (files) add(files, options);
  } catch (error) {
    complain(error);
  }
}

async function recordedFiles() {
  const file = await recordClip();
  return file ? [{ path: file.name, file }] : null;
}

for (const input of form.querySelectorAll("[type=file]")) {
  input.previousElementSibling.onclick = () => input.click();
  input.onchange = async () => {
    await addWhenReady(chosenFiles(input));
    input.value = "";
  };
}
part("record").onclick = () => addWhenReady(recordedFiles(), { recorded: true });

// The whole page takes drops. A near miss would otherwise make the browser play the file.
document.ondragover = (event) => {
  event.preventDefault();
  form.classList.add("dragging");
};
document.ondragleave = () => form.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  if (part("sending").hidden) addWhenReady(droppedFiles(event.dataTransfer));
};

form.oninput = showChoice;
document.addEventListener("refreshed", showChoice);
part("clear").onclick = clear;
showChoice();
