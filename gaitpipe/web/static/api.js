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
  return parseAnswer(response.status, await response.text());
}

// Unlike fetch, XMLHttpRequest reports how much it has sent.
export async function sendFile(path, file, { onProgress, signal }) {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    signal.onabort = () => request.abort();
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onload = resolve;
    request.onabort = () => reject(signal.reason);
    request.onerror = () => {
      reject(new Error(`${file.name} could not be sent. Is gaitpipe still running?`));
    };
    request.open("PUT", path);
    request.send(file);
  });
  return parseAnswer(request.status, request.responseText);
}

function parseAnswer(status, text) {
  const content = text ? JSON.parse(text) : {};
  if (status >= 400) {
    const error = new Error(content.message);
    error.code = content.code;
    throw error;
  }
  return content;
}
