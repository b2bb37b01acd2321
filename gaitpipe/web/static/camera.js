// Record a clip with the browser's camera.

const PART_MILLISECONDS = 500;
const dialog = document.getElementById("camera");
const preview = dialog.querySelector("video");
const sizeNote = dialog.querySelector("small");
const [recordButton, cancelButton] = dialog.querySelectorAll("button");

// Resolves to a File, or to null if the user closes the dialog first.
export async function recordClip() {
  const stream = await openCamera();
  const recorder = new MediaRecorder(stream);
  preview.srcObject = stream;
  showRecording(false);
  dialog.showModal();

  function askBeforeLeaving(event) {
    if (recorder.state === "recording") event.preventDefault();
  }
  addEventListener("beforeunload", askBeforeLeaving);
  const file = await letUserRecord(recorder);
  removeEventListener("beforeunload", askBeforeLeaving);

  recorder.ondataavailable = null;
  dialog.close();
  stream.getTracks().forEach((track) => track.stop());
  return file;
}

function openCamera() {
  const video = { width: { ideal: 1280 }, height: { ideal: 720 } };
  return navigator.mediaDevices.getUserMedia({ video }).catch(() => {
    throw new Error(
      "The camera can't be used. Check that one is connected, and allow this page to use it.",
    );
  });
}

function letUserRecord(recorder) {
  const parts = [];
  recordButton.onclick = () => {
    if (recorder.state === "recording") {
      recorder.stop();
    } else {
      recorder.start(PART_MILLISECONDS);
      showRecording(true);
    }
  };
  recorder.ondataavailable = ({ data }) => {
    parts.push(data);
    // A slow computer takes a while to start, and until then there is only a header.
    const kilobytes = Math.floor(new Blob(parts).size / 1000);
    sizeNote.textContent = kilobytes ? `${kilobytes.toLocaleString()} kB recorded` : "Starting…";
  };
  return new Promise((resolve) => {
    recorder.onstop = () => resolve(new File(parts, fileName(parts[0]?.type ?? "")));
    cancelButton.onclick = () => resolve(null);
    dialog.oncancel = () => resolve(null);
  });
}

function showRecording(recording) {
  sizeNote.textContent = "";
  dialog.classList.toggle("recording", recording);
  recordButton.textContent = recording ? "Stop and use it" : "Start recording";
}

function fileName(type) {
  // Swedish dates are written as in ISO 8601.
  const time = new Date().toLocaleString("sv").replaceAll(":", "-");
  return `Recording ${time}.${type.includes("mp4") ? "mp4" : "webm"}`;
}
