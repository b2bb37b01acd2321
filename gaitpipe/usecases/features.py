"""Turn clips into a table of features."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..batch import Inputs, Runner
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..evaluation.extraction import Extraction
from ..evaluation.features import Features, check_features_file, facts_of, feature_names
from ..evaluation.protocol import NamedClip
from ..evaluation.scoring import joined
from ..inputs import Clip
from ..methods import resolve_template
from ..methods.method import Half
from ..models.recognizer import Array
from ..progress import Notice
from .galleries import damage_notice


def features(
    inputs: Inputs,
    runner: Runner,
    *,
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
    clips = [each for each in runner.clips(inputs) if not (out and each.path.absolute() == out.absolute())]
    people = dict(zip(clips, _people(clips, name, name_from), strict=True))

    extraction = Extraction(clips, runner, short=short)
    for source, damage in extraction.damage.items():
        yield from damage_notice(source, damage)
    failures = extraction.failures
    yield from (reason.about(clip.path) for clip, reason in failures.items())
    yield from extraction.join_copies(NamedClip(clip, person) for clip, person in people.items() if person)

    rows: list[tuple[Clip, Array, dict[str, object]]] = []
    recordings: dict[str, int] = {}
    for clip in runner.progress(
        [each for each in clips if each not in failures], label, len(clips) - len(failures)
    ):
        recording = recordings.setdefault(extraction.contents[clip].digest, len(recordings) + 1)
        for walk in extraction.walks(clip):
            facts = partial(facts_of, walk, person=people[clip], recording=recording, template=label)
            rows += ((clip, each, facts(sample=n)) for n, each in enumerate(make_samples(walk), start=1))
    if not rows:
        raise GaitpipeError("No clip has a usable walk, so there are no features.", "no_walk")

    owners, samples, columns = zip(*rows, strict=True)
    found = Features(
        template=label,
        X=joined([sample[None] for sample in samples]),
        feature_names=feature_names(make_samples, samples[0].shape),
        facts={key: np.array([each[key] for each in columns]) for key in columns[0]},
        failures={str(clip.path): reason for clip, reason in failures.items()},
        extras={
            "path": np.array([clip.relative.as_posix() for clip in owners]),
            "accompanied": np.array([clip in extraction.accompanied for clip in owners]),
            "failures": np.array(
                [
                    (clip.relative.as_posix(), people[clip], why.code, why.message)
                    for clip, why in failures.items()
                ],
                str,
            ),
        },
    )
    if out is not None:
        found.save(out)
    yield found


def _people(clips: Sequence[Clip], name: str | None, name_from: str | None) -> list[str]:
    """Name the walkers as enrolment would. Features are of use without names too."""
    try:
        return [each.name or "" for each in label_clips(clips, name=name, name_from=name_from)]
    except GaitpipeError:
        if (name, name_from) != (None, None):
            raise
        return [""] * len(clips)
