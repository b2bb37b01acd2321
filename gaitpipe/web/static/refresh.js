// The server draws every page. This fetches it again while work goes on, and whenever the gallery changes.

import { call } from "./api.js";
import { morph } from "./morph.js";

const POLL_MILLISECONDS = 1000;
export const page = document.getElementById("page");
const offline = document.getElementById("offline");
let latest = Promise.resolve();

// Each refresh waits for the one before it, so that a slow answer can't undo a later one.
export function refresh() {
  return (latest = latest.then(redraw, redraw));
}

async function redraw() {
  const fresh = await fetchPage().catch(() => null);
  offline.hidden = Boolean(fresh);
  if (!fresh) return;
  // A page that takes the place of a problem needs its own scripts.
  if (!page.dataset.revision && fresh.dataset.revision) return location.reload();
  morph(page, fresh);
  pinAddress();
  document.dispatchEvent(new Event("refreshed"));
}

// A page that chose what to show keeps to its choice, or it might change under the user's hand.
function pinAddress() {
  const address = page.querySelector("[data-address]")?.dataset.address;
  if (address && !location.search) history.replaceState(null, "", address);
}

async function fetchPage() {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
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
addEventListener("focus", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("pageshow", (event) => event.persisted && location.reload());
