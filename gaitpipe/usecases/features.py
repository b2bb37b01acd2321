"""Turn clips into a table of features."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..batch import Inputs, Runner
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..evaluation.evaluation import provenance
from ..evaluation.extraction import Extraction
from ..evaluation.features import FACTS, Features, check_features_file
from ..evaluation.protocol import NamedClip
from ..evaluation.scoring import joined
from ..inputs import Clip
from ..methods import resolve_template
from ..methods.method import Half
from ..progress import Notice
from ..stages.reason import Reason
from ..stages.templates.template import Template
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
    """Yield a warning for each clip that is damaged or has no walk, then the features of all the walks.

    The options are those of `gaitpipe.features`.
    """
    make_samples, label = resolve_template(template, parameters)
    if out is not None:
        check_features_file(out)
    # An earlier run's .npz file, lying among the inputs, would be taken for a walk file.
    clips = [
        each
        for each in runner.clips(inputs)
        if not (out and each.path.absolute() == out.absolute())
    ]
    people = dict(zip(clips, _people(clips, name, name_from), strict=True))

    extraction = Extraction(clips, runner, short=short)
    for source, damage in extraction.damage.items():
        yield from damage_notice(source, damage)
    failures = extraction.failures
    yield from (reason.about(clip.path) for clip, reason in failures.items())
    yield from extraction.join_copies(
        NamedClip(clip, person) for clip, person in people.items() if person
    )

    rows: list[tuple[object, ...]] = []
    samples, recordings = [], dict[str, int]()
    no_cadence: Counter[Reason] = Counter()
    usable = [clip for clip in clips if clip not in failures]
    for clip in runner.progress(usable, label, len(usable)):
        recording = recordings.setdefault(extraction.contents[clip].digest, len(recordings) + 1)
        extras = (clip.relative.as_posix(), clip in extraction.accompanied)
        for walk in extraction.walks(clip):
            if np.isnan(walk.cadence) and (why := walk.unmeasured):
                no_cadence[why] += 1
            facts = (
                people[clip],
                walk.source,
                recording,
                walk.start,
                walk.end,
                walk.heading,
                walk.cadence,
            )
            samples.append(make_samples(walk))
            rows += ((*facts, walk.quality, label, n + 1, *extras) for n in range(len(samples[-1])))
    if not rows:
        raise GaitpipeError("No clip has a usable walk, so there are no features.", "no_walk")
    for why, count in no_cadence.items():
        yield Notice(why.code, f"{count:,} of the walks got {why}")

    X, keys = joined(samples), (*FACTS, "path", "accompanied")
    columns = dict(zip(keys, zip(*rows, strict=True), strict=True))
    lost = [
        (clip.relative.as_posix(), people[clip], why.code, why.message)
        for clip, why in failures.items()
    ]
    others = {
        "y": columns["person"],
        "feature_names": _names(make_samples, X.shape[1:]),
        **provenance(),
    }
    arrays = {key: np.array(values) for key, values in (columns | others).items()}
    arrays |= {"X": X, "failures": np.array(lost, str)}
    found = Features(arrays, {str(clip.path): reason for clip, reason in failures.items()})
    if out is not None:
        found.save(out)
    yield found


def _names(template: Template, shape: tuple[int, ...]) -> list[str]:
    """The template's own names for its numbers, or else each one's place: `f7`, or `f0_7` in a matrix."""
    own = getattr(getattr(template, "function", template), "feature_names", None)
    return own() if own else ["f" + "_".join(map(str, place)) for place in np.ndindex(shape)]


def _people(clips: Sequence[Clip], name: str | None, name_from: str | None) -> list[str]:
    """Name the walkers as enrolment would. Features are of use without names too."""
    try:
        return [each.name or "" for each in label_clips(clips, name=name, name_from=name_from)]
    except GaitpipeError:
        if (name, name_from) != (None, None):
            raise
        return [""] * len(clips)
