// Record a clip with the browser's camera.

const PART_MILLISECONDS = 500;
const dialog = document.getElementById("camera");
const preview = dialog.querySelector("video");
const size = dialog.querySelector("small");
const [record, cancel] = dialog.querySelectorAll("button");

// Resolves to a File, or to null if the user closes the dialog first.
export async function recordClip() {
  const video = { width: { ideal: 1280 }, height: { ideal: 720 } };
  const stream = await navigator.mediaDevices.getUserMedia({ video }).catch(() => {
    throw new Error("The camera can't be used. Check that one is connected, and allow this page to use it.");
  });
  const recorder = new MediaRecorder(stream);
  preview.srcObject = stream;
  showRecording(false);
  dialog.showModal();
  const warn = (event) => recorder.state === "recording" && event.preventDefault();
  addEventListener("beforeunload", warn);
  const file = await new Promise((resolve) => {
    record.onclick = () => {
      if (recorder.state === "recording") return recorder.stop();
      recorder.start(PART_MILLISECONDS);
      showRecording(true);
    };
    const parts = [];
    recorder.ondataavailable = ({ data }) => {
      parts.push(data);
      // A slow computer takes a while to start, and until then there is only a header.
      const kilobytes = Math.floor(new Blob(parts).size / 1000);
      size.textContent = kilobytes ? `${kilobytes.toLocaleString()} kB recorded` : "Starting…";
    };
    recorder.onstop = () => resolve(new File(parts, fileName(parts[0]?.type ?? "")));
    cancel.onclick = dialog.oncancel = () => resolve(null);
  });
  removeEventListener("beforeunload", warn);
  recorder.ondataavailable = null;
  dialog.close();
  stream.getTracks().forEach((track) => track.stop());
  return file;
}

function showRecording(recording) {
  size.textContent = "";
  dialog.classList.toggle("recording", recording);
  record.textContent = recording ? "Stop and use it" : "Start recording";
}

function fileName(type) {
  // Swedish dates are written as in ISO 8601.
  const time = new Date().toLocaleString("sv").replaceAll(":", "-");
  return `Recording ${time}.${type.includes("mp4") ? "mp4" : "webm"}`;
}
