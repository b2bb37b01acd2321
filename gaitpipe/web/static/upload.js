// Create a job, send it its files, and start it.

import { call, sendFile } from "./api.js";

// `request` and `start` are the bodies that create and start the job.
// Returns the job's id. If this fails or the page is left, what has been sent is deleted.
export async function upload(request, files, start, { onProgress, signal }) {
  const { id } = await call("POST", "api/jobs", request);
  const abandon = () => deleteJob(id);
  const finished = new AbortController();
  const untilFinished = { signal: finished.signal };
  addEventListener("beforeunload", (event) => event.preventDefault(), untilFinished);
  addEventListener("pagehide", abandon, untilFinished);
  try {
    let sent = 0;
    for (const { path, file } of files) {
      const address = `api/jobs/${id}/files?${new URLSearchParams({ path })}`;
      const options = { onProgress: (bytes) => onProgress(sent + bytes), signal };
      const arrived = file && (await sendIfReadable(address, file, options));
      if (!arrived) await call("PUT", `${address}&unreadable=true`);
      sent += file?.size ?? 0;
    }
    signal.throwIfAborted();
    await call("POST", `api/jobs/${id}/start`, start);
    return id;
  } catch (error) {
    await abandon();
    throw error;
  } finally {
    finished.abort();
  }
}

// The request outlives the page, and nobody is left to hear of its failure.
function deleteJob(id) {
  return call("DELETE", `api/jobs/${id}`, undefined, { keepalive: true }).catch(() => {});
}

// A file may have been moved or locked since it was chosen. The browser reports that as a lost
// connection.
async function sendIfReadable(address, file, options) {
  try {
    await sendFile(address, file, options);
    return true;
  } catch (error) {
    if (error.code || (await isReadable(file))) throw error;
    return false;
  }
}

async function isReadable(file) {
  try {
    await file.stream().pipeTo(new WritableStream());
    return true;
  } catch {
    return false;
  }
}
