"""Write what each stage made of a clip, in a folder for each stage."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..inputs import IGNORE_MARKER
from ..methods.registry import TEMPLATES
from ..output.files import clear_ours, write_bytes
from ..output.tables import csv_line
from ..reports.pictures import contact_sheet, ellipse_picture, encoded, enlarged, shown_poses
from ..stages import gait_energy_image, gait_phase, normalise, width_period, width_signal
from ..stages.arrays import Floats, Gray, as_gray
from ..stages.frame import Frame
from ..stages.gait.cycle import leg_balance, leg_width
from ..stages.gait.refusal import Refusal
from ..stages.tracking.detection import Detection, times_of
from ..stages.tracking.tracker import Tracker
from ..stages.walk import Walk


class StageFiles:
    """One clip's folder of stages. It is marked so that searches don't take it for clips."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._is_marked = False

    def saving(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Pass the frames on, writing each one's views as `VIEW/MILLISECONDS.png`."""
        for frame in frames:
            milliseconds = round(frame.time * 1000)
            for view, picture in frame.views().items():
                self._write_png(view, f"{milliseconds:07}", picture)
            yield frame

    def write_walks(self, walks: Sequence[Walk]) -> None:
        from ..reports.plots import fourier_plot

        fourier_templates = [
            template for template in TEMPLATES if template.name.startswith("fourier")
        ]
        for number, walk in enumerate(walks, start=1):
            name = f"walk-{number}"
            sway = walk.heading != "sideways"
            self._write_silhouettes(name, walk.times, walk.silhouettes, walk.phase, sway=sway)
            for template in fourier_templates:
                samples_of = template.make({})
                (sample,) = samples_of(walk)
                self._write_png(template.name, name, fourier_plot(template.name, sample))
            poses = [ellipse_picture(pose) for pose in shown_poses(walk)]
            self._write_png("ellipses", name, np.hstack(poses))

    def write_refusals(self, refusals: Sequence[Refusal], frames: Iterable[Frame]) -> None:
        """A refusal keeps no masks, so its body is followed through the `frames` again."""
        for track in Tracker().follow(frames):
            times_and_boxes = {(each.time, each.box) for each in track.detections}
            for number, refusal in enumerate(refusals, start=1):
                if (refusal.moment, refusal.box) in times_and_boxes:
                    self._write_refusal(f"refused-{number}", refusal, track.detections)

    def _write_refusal(self, name: str, refusal: Refusal, track: Iterable[Detection]) -> None:
        detections = [each for each in track if refusal.start <= each.time <= refusal.end]
        if len(detections) < 2:
            return
        times = times_of(detections)
        silhouettes = np.stack([normalise(detection.mask) for detection in detections])
        period = width_period(silhouettes, times)
        phase = None if math.isnan(period) else gait_phase(silhouettes, period, times)
        self._write_silhouettes(name, times, silhouettes, phase)

    def remove(self) -> None:
        """Take away what an earlier run wrote."""
        for stage in list(self._folder.glob("*/")):
            clear_ours(stage, "*.png", "*.csv")
        # Pictures that a user has edited stay, and must stay out of searches.
        if not any(self._folder.glob("*/")):
            clear_ours(self._folder, IGNORE_MARKER)

    def _write_silhouettes(
        self,
        name: str,
        times: Floats,
        silhouettes: Gray,
        phase: Floats | None,
        *,
        sway: bool = False,
    ) -> None:
        """Write the stages that need only silhouettes, and so can be shown of a refusal too."""
        from ..reports.plots import width_plot

        self._write_png("centred", name, contact_sheet(silhouettes))
        self._write("width", f"{name}.csv", _signals_csv(times, silhouettes, phase).encode())
        self._write_png("width", name, width_plot(times, silhouettes, phase, sway=sway))
        self._write_png("gei", name, enlarged(as_gray(gait_energy_image(silhouettes))))

    def _write_png(self, stage: str, name: str, picture: Gray) -> None:
        self._write(stage, f"{name}.png", encoded(picture, "PNG"))

    def _write(self, stage: str, file: str, content: bytes) -> None:
        if not self._is_marked:
            write_bytes(self._folder / IGNORE_MARKER, b"")
            self._is_marked = True
        write_bytes(self._folder / stage / file, content)


def _signals_csv(times: Floats, silhouettes: Gray, phase: Floats | None) -> str:
    """Return the signals from which the period is found, with a row for each frame."""
    columns = {
        "time": times,
        "width": width_signal(silhouettes),
        "leg_width": leg_width(silhouettes),
        "leg_balance": leg_balance(silhouettes),
    }
    if phase is not None:
        columns["phase"] = phase
    rows = np.column_stack(list(columns.values())).round(4).tolist()
    header = list(columns)
    return "".join(f"{csv_line(row)}\n" for row in [header, *rows])
