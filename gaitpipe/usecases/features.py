"""Turn clips into a table of features."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..batch import Inputs, Runner
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..evaluation.extraction import Extraction
from ..evaluation.features import FailedClip, Features, check_features_file
from ..evaluation.protocol import NamedClip
from ..evaluation.provenance import provenance
from ..evaluation.scoring import joined_samples
from ..inputs import Clip
from ..methods import resolve_template
from ..methods.method import Half
from ..models.recognizer import Array
from ..progress import Notice
from ..stages.reason import Reason
from ..stages.templates.template import Template
from ..stages.walk import Walk
from .galleries import damage_notice


def features(
    inputs: Inputs,
    runner: Runner,
    template: Half,
    parameters: Mapping[str, object] | None = None,
    name: str | None = None,
    name_from: str | None = None,
    short: bool = False,
    out: Path | None = None,
) -> Iterator[Features | Notice]:
    """Yield a warning for each clip that is damaged or has no walk, then all the walks' features.

    The options are those of `gaitpipe.features`.
    """
    make_samples, label = resolve_template(template, parameters)
    if out is not None:
        check_features_file(out)
    clips = runner.clips(inputs)
    if out is not None:
        # An earlier run's .npz file, lying among the inputs, would be taken for a walk file.
        clips = [clip for clip in clips if clip.path.absolute() != out.absolute()]
    people = dict(zip(clips, _people(clips, name, name_from), strict=True))

    extraction = Extraction(clips, runner, short=short)
    for source, damage in extraction.damage.items():
        yield from damage_notice(source, damage)
    for clip, reason in extraction.failures.items():
        yield reason.about(clip.path)
    named = [NamedClip(clip, person) for clip, person in people.items() if person]
    yield from extraction.join_copies(named)

    table = _Table(make_samples, label, extraction, people)
    usable = [clip for clip in clips if clip not in extraction.failures]
    for clip in runner.progress(usable, label, len(usable)):
        for walk in extraction.walks(clip):
            table.add(clip, walk)
    if not table.rows:
        raise GaitpipeError("No clip has a usable walk, so there are no features.", "no_walk")
    for reason, count in table.without_cadence.items():
        yield Notice(reason.code, f"{count:,} of the walks got {reason}")

    found = table.features()
    if out is not None:
        found.save(out)
    yield found


class _Table:
    """Gathers the walks' samples, and a row of facts for each sample."""

    def __init__(
        self, template: Template, label: str, extraction: Extraction, people: Mapping[Clip, str]
    ) -> None:
        self._template = template
        self._label = label
        self._extraction = extraction
        self._people = people
        self._samples: list[Array] = []
        self._recordings: dict[str, int] = {}
        """Each recording's number, by its digest."""
        self.rows: list[dict[str, object]] = []
        self.without_cadence: Counter[Reason] = Counter()

    def add(self, clip: Clip, walk: Walk) -> None:
        if np.isnan(walk.cadence) and walk.unmeasured:
            self.without_cadence[walk.unmeasured] += 1
        digest = self._extraction.contents[clip].digest
        recording = self._recordings.setdefault(digest, len(self._recordings) + 1)
        samples = self._template(walk)
        self._samples.append(samples)
        for number in range(1, len(samples) + 1):
            row = {
                "person": self._people[clip],
                "clip": walk.source,
                "recording": recording,
                "start": walk.start,
                "end": walk.end,
                "heading": walk.heading,
                "cadence": walk.cadence,
                "quality": walk.quality,
                "template": self._label,
                "sample": number,
                "path": clip.relative.as_posix(),
                "accompanied": clip in self._extraction.accompanied,
            }
            self.rows.append(row)

    def features(self) -> Features:
        X = joined_samples(self._samples)
        arrays = {key: np.array([row[key] for row in self.rows]) for key in self.rows[0]}
        arrays["y"] = arrays["person"].copy()
        arrays["feature_names"] = np.array(_feature_names(self._template, X.shape[1:]))
        for key, text in provenance().items():
            arrays[key] = np.array(text)
        arrays["X"] = X

        failures = self._extraction.failures
        failed = [
            FailedClip(clip.relative.as_posix(), self._people[clip], reason.code, reason.message)
            for clip, reason in failures.items()
        ]
        arrays["failures"] = np.array(failed, str)
        return Features(arrays, {str(clip.path): reason for clip, reason in failures.items()})


def _feature_names(template: Template, shape: tuple[int, ...]) -> list[str]:
    """Return the template's own names for its numbers, or else their places: `f7` or `f0_7`."""
    # A user's template is wrapped, and keeps its own code as `function`.
    unwrapped = getattr(template, "function", template)
    own_names = getattr(unwrapped, "feature_names", None)
    if own_names:
        return list(own_names())
    return ["f" + "_".join(str(index) for index in place) for place in np.ndindex(shape)]


def _people(clips: Sequence[Clip], name: str | None, name_from: str | None) -> list[str]:
    """Name the walkers as enrolment would. Features are of use without names too."""
    try:
        return [each.name or "" for each in label_clips(clips, name=name, name_from=name_from)]
    except GaitpipeError:
        if name is not None or name_from is not None:
            raise
        return [""] * len(clips)
