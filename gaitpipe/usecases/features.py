"""Turn clips into a table of features."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..batch import Inputs, Runner
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..evaluation.features import Features, check_features_file, facts_of, feature_names
from ..inputs import Clip
from ..methods import resolve_template
from ..progress import Notice
from .galleries import damage_notice


def features(
    inputs: Inputs,
    runner: Runner,
    *,
    template: str,
    parameters: Mapping[str, object] | None = None,
    name: str | None = None,
    name_from: str | None = None,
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
    people = _people(clips, name, name_from)

    samples, facts, failures = [], [], {}
    recordings: dict[str, int] = {}
    for person, outcome in zip(people, runner.read(clips, "Finding walks"), strict=True):
        yield from damage_notice(outcome.source, outcome.damage)
        if outcome.reason:
            failures[outcome.source] = outcome.reason
            yield Notice(outcome.reason.code, f"{outcome.source}: {outcome.reason}")
        for walk in outcome.walks:
            recording = recordings.setdefault(walk.digest or walk.source, len(recordings) + 1)
            for number, sample in enumerate(make_samples(walk), start=1):
                samples.append(sample)
                facts.append(
                    facts_of(walk, person=person, recording=recording, template=label, sample=number)
                )
    if not samples:
        raise GaitpipeError("No clip has a usable walk, so there are no features.", "no_walk")

    found = Features(
        template=label,
        X=np.stack(samples),
        feature_names=feature_names(make_samples, samples[0].shape),
        facts={key: np.array([each[key] for each in facts]) for key in facts[0]},
        failures=failures,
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
