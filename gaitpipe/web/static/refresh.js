// The server draws every page. This fetches it again while work goes on, and whenever the gallery changes.

import { call } from "./api.js";
import { morph } from "./morph.js";
import { guardAnswer, guardChange } from "./presses.js";

const POLL_MILLISECONDS = 1000;
export const page = document.getElementById("page");
const offline = document.getElementById("offline");
let latest = Promise.resolve();
let isHeld = false;

// While an action is under way, only its own answer is drawn.
export function hold(held) {
  isHeld = held;
}

// The marks of everything on the page. marks.py explains them.
export function seen() {
  return [...page.querySelectorAll("[data-marks]")].flatMap((each) => each.dataset.marks.split(" "));
}

// Each refresh waits for the one before it, so that a slow answer can't undo a later one.
// `answering` is the form whose action is to be shown.
export function refresh({ answering } = {}) {
  const next = () => redraw(answering);
  return (latest = latest.then(next, next));
}

async function redraw(answering) {
  const fresh = await fetchPage().catch(() => null);
  offline.hidden = Boolean(fresh);
  if (!fresh || (isHeld && !answering)) return;
  // A page that takes the place of a problem needs its own scripts, and the pairing form its own policy.
  const wasProblem = !page.dataset.revision && fresh.dataset.revision;
  if (wasProblem || fresh.querySelector(".pairing")) return location.reload();
  const draw = () => morph(page, fresh);
  if (answering) guardAnswer(draw, answering);
  else guardChange(draw);
  pinAddress();
  document.dispatchEvent(new Event("refreshed"));
}

// A page that chose what to show keeps to its choice, or it might change under the user's hand.
function pinAddress() {
  const address = page.querySelector("[data-address]")?.dataset.address;
  if (address && !location.search) history.replaceState(null, "", address);
}

async function fetchPage() {
  const { sitting } = page.dataset;
  const headers = { Accept: "text/html", ...(sitting && { Sitting: sitting }) };
  const response = await fetch(location.href, { headers });
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById("page");
}

async function isStale() {
  if (page.querySelector("[data-changing]") || !offline.hidden) return true;
  const now = await call("GET", "api/revision").catch(() => ({}));
  await latest;
  return now.revision !== page.dataset.revision || ("log" in page.dataset && now.log !== page.dataset.log);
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
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("pageshow", (event) => event.persisted && location.reload());
