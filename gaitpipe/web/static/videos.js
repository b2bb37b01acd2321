// Play each walk's video while it is in view, unless the user has asked for less motion.

const observer = new IntersectionObserver((changes) => {
  for (const { target: video, isIntersecting } of changes) {
    video.muted = true;
    // Playing is refused if the video is paused or removed before it has loaded.
    if (isIntersecting) video.play().catch(() => {});
    else video.pause();
  }
});

function observe() {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  document.querySelectorAll("video[loop]").forEach((video) => observer.observe(video));
}

observe();
document.addEventListener("refreshed", observe);
