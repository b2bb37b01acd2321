"""A matrix of scores that another program has worked out."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ...inputs import Clip
from ...models.recognizer import Array
from ..protocol import Content, NamedClip, Span
from .columns import Columns, bad_results
from .results import Results

_NO_COLUMN = -1


def no_scores(classes: Array) -> Array:
    """Return minus infinity for every class, given the number of each gallery clip's class."""
    return np.full(classes.max(initial=-1) + 1, -np.inf)


class ScoreMatrix(Results):
    """The key `scores` or `distances`, whose rows are named by `probes` and columns by `gallery`.

    Those names are the paths of clips, or else people.
    """

    def __init__(self, columns: Columns) -> None:
        super().__init__(columns.name)
        self.parameters: dict[str, object] = {}
        """It stands in for a method, but has nothing to set."""
        key = "scores" if "scores" in columns.arrays else "distances"
        self._values = columns.numbers(key, (2,), "(probes, gallery)")
        self._sign = 1 if key == "scores" else -1
        for side in ("probes", "gallery"):
            if side not in columns.arrays:
                problem = f"it lacks the key {side}, which names the clips of its {key}"
                raise bad_results(self.name, problem)

        row_count, column_count = self._values.shape
        probes = columns.texts(row_count, "probes")
        gallery = columns.texts(column_count, "gallery")
        paths = probes + gallery
        if not any("/" in path or "\\" in path for path in paths):
            paths = _made_up_paths(probes, "probe") + _made_up_paths(gallery, "gallery")
        clips = self._add_clips(paths, people=[""] * len(paths))

        self.probes = _numbered(clips[:row_count])
        """Each probe's row."""
        self.gallery = _numbered(clips[row_count:])
        """Each gallery clip's column."""
        if len(self.probes) + len(self.gallery) < len(clips):
            uses = Counter(probes) | Counter(gallery)
            twice = max(uses, key=lambda name: uses[name])
            raise bad_results(self.name, f"it names the clip {twice} twice on one side")
        self.contents = {clip: Content(str(clip.path), (Span(0, 0),)) for clip in clips}

    def scores(
        self,
        gallery: Sequence[NamedClip],
        people: Array,
        classes: Array,
        probes: Sequence[NamedClip],
    ) -> Iterator[Array | None]:
        """Yield what `MethodScorer.scores` does. A class's score is the best of its clips'."""
        found = [self.find(each.clip) for each in gallery]
        columns = np.array([self.gallery.get(clip, _NO_COLUMN) for clip in found], int)
        for probe in probes:
            row = self.probes.get(self.find(probe.clip))
            # A matrix knows whole clips, so one walk of a clip would only meet itself.
            if row is None or probe.walk is not None:
                yield None
                continue
            by_clip = self._sign * self._values[row, columns].astype(np.float64)
            by_clip[columns == _NO_COLUMN] = -np.inf
            scores = no_scores(classes)
            np.maximum.at(scores, classes, by_clip)
            yield scores


def _made_up_paths(people: Sequence[str], side: str) -> list[str]:
    return [f"{person}/{side}-{number}" for number, person in enumerate(people, start=1)]


def _numbered(clips: Sequence[Clip]) -> dict[Clip | None, int]:
    return {clip: index for index, clip in enumerate(clips)}
