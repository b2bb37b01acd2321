// The server draws every page. This fetches the page again after a change, and while work goes on.

import { morph } from "./morph.js";

const POLL_MILLISECONDS = 1000;
const page = document.getElementById("page");
const offline = document.getElementById("offline");
let latest = 0;

export async function refresh() {
  const number = ++latest;
  const fresh = await fetchPage().catch(() => null);
  // A slow answer must not undo a later one.
  if (number !== latest) return;
  offline.hidden = Boolean(fresh);
  if (fresh) morph(page, fresh);
  document.dispatchEvent(new Event("refreshed"));
}

async function fetchPage() {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById("page");
}

async function poll() {
  if (page.querySelector("[data-changing]") && !document.hidden) await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

setTimeout(poll, POLL_MILLISECONDS);
// Another tab or program may have changed the gallery while the user was away.
addEventListener("focus", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("pageshow", (event) => event.persisted && location.reload());
