// The server draws every page. Fetch it again while work goes on, and when the gallery changes.

import { call } from "./api.js";
import { morph } from "./morph.js";
import { guardAnswer, guardChange } from "./presses.js";

const POLL_MILLISECONDS = 1000;
const page = document.getElementById("page");
const offline = document.getElementById("offline");
let lastRefresh = Promise.resolve();
let isHeld = false;

// While an action is under way, only its own answer is drawn.
export function holdRefreshing(held) {
  isHeld = held;
}

// The marks of everything on the page. staleness.py explains them.
export function seenMarks() {
  const marked = [...page.querySelectorAll("[data-marks]")];
  return marked.flatMap((element) => element.dataset.marks.split(" "));
}

// Each refresh waits for the one before it, so that a slow answer can't undo a later one.
// `answering` is the form whose action is to be shown.
export function refresh({ answering } = {}) {
  const next = () => redraw(answering);
  lastRefresh = lastRefresh.then(next, next);
  return lastRefresh;
}

async function redraw(answering) {
  const fresh = await fetchPage().catch(() => null);
  offline.hidden = Boolean(fresh);
  if (!fresh || (isHeld && !answering)) return;
  // A page that replaces a problem needs its own scripts, and the pairing form its own policy.
  const replacesProblem = !page.dataset.revision && fresh.dataset.revision;
  if (replacesProblem || fresh.querySelector(".pairing")) {
    location.reload();
    return;
  }
  const draw = () => morph(page, fresh);
  if (answering) guardAnswer(draw, answering);
  else guardChange(draw);
  pinAddress();
  document.dispatchEvent(new Event("refreshed"));
}

// Where the server chose what to show, such as the review's day, put that choice in the address.
// The next refresh might otherwise choose differently.
function pinAddress() {
  const address = page.querySelector("[data-address]")?.dataset.address;
  if (address && !location.search) history.replaceState(null, "", address);
}

async function fetchPage() {
  const headers = { Accept: "text/html" };
  if (page.dataset.sitting) headers.Sitting = page.dataset.sitting;
  const response = await fetch(location.href, { headers });
  const fetched = new DOMParser().parseFromString(await response.text(), "text/html");
  return fetched.getElementById("page");
}

async function isStale() {
  if (page.querySelector("[data-changing]") || !offline.hidden) return true;
  const current = await call("GET", "api/revision").catch(() => ({}));
  await lastRefresh;
  if (current.revision !== page.dataset.revision) return true;
  const showsTheLog = "log" in page.dataset;
  return showsTheLog && current.log !== page.dataset.log;
}

async function poll() {
  try {
    if (!document.hidden && (await isStale())) await refresh();
  } finally {
    setTimeout(poll, POLL_MILLISECONDS);
  }
}

pinAddress();
setTimeout(poll, POLL_MILLISECONDS);
// Another tab may have changed the results while the user was away.
addEventListener("focus", () => refresh());
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
});
addEventListener("pageshow", (event) => {
  // The Back button may bring back a page as it was left.
  if (event.persisted) location.reload();
});
