// Call the app's JSON API. A failure becomes an Error whose message is meant for the user.

const UNREACHABLE = "The app doesn't answer. Check that gaitpipe is still running.";

export async function call(method, path, body, options = {}) {
  const response = await fetch(path, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    ...options,
  }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  return answer(response.status, await response.text());
}

// Unlike fetch, XMLHttpRequest reports how much it has sent.
export function sendFile(path, file, { onProgress, signal }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    signal.onabort = () => request.abort();
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal.reason);
    request.onerror = () => reject(new Error(`${file.name} could not be sent. Is gaitpipe still running?`));
    request.open("PUT", path);
    request.send(file);
  }).then((request) => answer(request.status, request.responseText));
}

function answer(status, text) {
  const content = text ? JSON.parse(text) : {};
  if (status >= 400) throw Object.assign(new Error(content.message), { code: content.code });
  return content;
}
