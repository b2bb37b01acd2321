"""Read results that were made anywhere: a table of features, or a matrix of scores."""

import hashlib
import os
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ...errors import GaitpipeError
from ...inputs import Clip
from ...models.recognizer import Array
from ...stages.reason import Reason
from ..features import FACTS, Features
from ..patterns import path_parts, spellings
from ..protocol import Content, NamedClip, Span

Columns = Mapping[str, Any]


class Results:
    """The clips that a file speaks of, and the way from anyone's clips to them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.template = ""
        """The one that made the features, if the file says."""
        self.contents: dict[Clip, Content] = {}
        self.failures: dict[Clip, Reason] = {}
        """Why a clip has no walk."""
        self.accompanied: set[Clip] = set()
        self._paths: dict[Clip, tuple[str, ...]] = {}

    def walks(self, clip: Clip) -> list[tuple[Span, Array]]:
        """The samples of each of a clip's walks."""
        return []

    def find(self, clip: Clip) -> Clip | None:
        """Return our clip whose path ends as `clip`'s does. Suffixes don't count."""
        if clip in self.contents:
            return clip
        whole = Clip(clip.path, clip.path.absolute())
        above = len(whole.relative.parts) - len(clip.relative.parts)
        for parts in (whole.relative.parts, path_parts(whole)):
            for start, tail in _tails(parts):
                # A tail that has lost the person's folder is enough only if it is all that we have.
                match self._by_tail.get(tail):
                    case [found] if start <= above or len(tail) == len(self._paths[found]):
                        return found
        return None

    @cached_property
    def _by_tail(self) -> dict[tuple[str, ...], list[Clip]]:
        clips = defaultdict(list)
        for clip, parts in self._paths.items():
            for _, tail in _tails(parts):
                clips[tail].append(clip)
        return clips

    def _clips(
        self, paths: Sequence[str], people: Sequence[str], *, rooted: bool = False
    ) -> list[Clip]:
        """A clip for each of `paths`. Where no person is given, its first folder names one."""
        parts = [PurePosixPath(path.replace("\\", "/")).parts or ("clip",) for path in paths]
        levels = zip(*(each[:-2] for each in parts), strict=False)
        shared = (
            0 if rooted else sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, levels))
        )
        clips = []
        for whole, person in zip(parts, people, strict=True):
            own = (
                whole[shared:] if person in "/".join(whole[shared:]) else (person, *whole[shared:])
            )
            relative = Path(*(part.strip("/") for part in own))
            clips.append(
                Clip(self.name / relative, relative, person or (own[0] if own[1:] else None))
            )
            self._paths[clips[-1]] = max(own, whole, key=len)
        return clips

    def _refuse(self, problem: str) -> GaitpipeError:
        return GaitpipeError(f"{self.name} can't be evaluated: {problem}.", "bad_results")

    def _numbers(self, columns: Columns, key: str, dimensions: Sequence[int], shape: str) -> Array:
        try:
            values = np.asarray(columns[key])
            values = values if values.dtype.kind == "f" else values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise self._refuse(f"{key} must hold only numbers, as {shape}") from error
        if values.ndim not in dimensions or not values.size:
            raise self._refuse(f"{key} has the shape {values.shape}, and must be {shape}")
        if (bad := np.flatnonzero(~np.isfinite(values).reshape(len(values), -1).all(axis=1))).size:
            raise self._refuse(
                f"row {bad[0] + 1} of {key}, counting from 1, is not all finite numbers"
            )
        return values

    def _texts(self, columns: Columns, count: int, *keys: str) -> list[str]:
        """The first of these columns that is there, or else empty texts."""
        if not (key := next((key for key in keys if key in columns), None)):
            return [""] * count
        if (values := np.asarray(columns[key])).shape != (count,):
            raise self._refuse(f"{key} has the shape {values.shape}, and must be ({count},)")
        return list(map(_text, values.tolist()))


class FeatureTable(Results):
    """Samples in the form that `features` writes. Only `X`, and `y` or `clip`, must be there."""

    def __init__(self, name: str, columns: Columns) -> None:
        super().__init__(name)
        self._X = self._numbers(
            columns, "X", (2, 3), "(samples, features) or (samples, rows, columns)"
        )
        column = partial(self._texts, columns, len(self._X))
        people, recordings = column("y", "person"), column("recording", "groups")
        sources, paths, starts, ends = map(column, ("clip", "path", "start", "end"))
        accompanied, templates = column("accompanied"), column("template")
        self.template = templates[0] if len(set(templates)) == 1 else ""
        if nameless := [
            row for row, each in enumerate(zip(people, sources, strict=True)) if not any(each)
        ]:
            raise self._refuse(f"row {nameless[0] + 1} has neither a person, in y, nor a clip")
        if not any(sources):
            sources = _numbered(people, recordings)
        # Each clip without a walk has a row of its path, its person, and its reason's code and message.
        failures = np.asarray(columns.get("failures", ()), str)
        lost = failures.tolist() if failures.shape[1:] == (4,) else []
        clips = self._clips(
            [*(paths if all(paths) else sources), *(each[0] for each in lost)],
            [*people, *(each[1] for each in lost)],
            rooted=all(paths),
        )
        self._rows: dict[Clip, dict[Span, list[int]]] = defaultdict(lambda: defaultdict(list))
        digests: dict[object, str] = {}
        for row, clip in enumerate(clips[: len(self._X)]):
            try:
                self._rows[clip][Span(float(starts[row] or 0), float(ends[row] or 0))].append(row)
            except ValueError as error:
                raise self._refuse(
                    f"row {row + 1} has a start or an end that is no number"
                ) from error
            # A recording's number means nothing in another file, but its name and first sample do.
            first = hashlib.sha256(
                f"{people[row]} {sources[row]!a}".encode() + self._X[row].tobytes()
            )
            # Our own files number all recordings in one run, and others may start again for each person.
            recording = (recordings[row] or clip, None if paths[row] else clip.first_folder)
            digest = digests.setdefault(recording, first.hexdigest())
            self.contents[clip] = Content(digest, tuple(self._rows[clip]))
            if accompanied[row] == "True":
                self.accompanied.add(clip)
        for clip, (*_, code, message) in zip(clips[len(self._X) :], lost, strict=True):
            self.contents[clip], self.failures[clip] = (
                Content(str(clip.path)),
                Reason(code, message),
            )

    def check_apart(self, clips: Sequence[Clip]) -> None:
        """A probe that was given an enrolled clip's samples would only find itself."""
        takers: dict[Clip, Clip] = {}
        for clip in clips:
            if (own := self.find(clip)) and (first := takers.setdefault(own, clip)) != clip:
                raise self._refuse(
                    f"its clip {own.relative} could be {first.path} or {clip.path}. "
                    "Give it both, under paths that tell them apart"
                )

    def walks(self, clip: Clip) -> list[tuple[Span, Array]]:
        own = self.find(clip)
        return [(span, self._X[rows]) for span, rows in self._rows[own].items()] if own else []


class ScoreMatrix(Results):
    """`scores` or `distances`, with the clips or the people of its rows, `probes`, and columns, `gallery`."""

    def __init__(self, name: str, columns: Columns) -> None:
        super().__init__(name)
        key = "scores" if "scores" in columns else "distances"
        self._values = self._numbers(columns, key, (2,), "(probes, gallery)")
        self._sign = 1 if key == "scores" else -1
        self.parameters: dict[str, object] = {}
        if missing := [side for side in ("probes", "gallery") if side not in columns]:
            raise self._refuse(f"it lacks the key {missing[0]}, which names the clips of its {key}")
        rows, width = self._values.shape
        probes, gallery = (
            self._texts(columns, rows, "probes"),
            self._texts(columns, width, "gallery"),
        )
        paths = [*probes, *gallery]
        if not any("/" in path.replace("\\", "/") for path in paths):
            sides = {"probe": probes, "gallery": gallery}
            paths = [
                f"{name}/{side}-{n}"
                for side in sides
                for n, name in enumerate(sides[side], start=1)
            ]
        clips = self._clips(paths, [""] * len(paths))
        self.probes: dict[Clip | None, int] = {clip: row for row, clip in enumerate(clips[:rows])}
        self.gallery: dict[Clip | None, int] = {
            clip: column for column, clip in enumerate(clips[rows:])
        }
        if len(self.probes) + len(self.gallery) < len(clips):
            ((twice, _),) = (Counter(probes) | Counter(gallery)).most_common(1)
            raise self._refuse(f"it names the clip {twice} twice on one side")
        self.contents = {clip: Content(str(clip.path), (Span(0, 0),)) for clip in clips}

    def scores(
        self,
        gallery: Sequence[NamedClip],
        people: Array,
        classes: Array,
        probes: Sequence[NamedClip],
    ) -> Iterator[Array | None]:
        """As `Recognition.scores`. A class's score is the best of its clips'."""
        columns = np.array([self.gallery.get(self.find(each.clip), -1) for each in gallery], int)
        for probe in probes:
            # A matrix knows whole clips, so one pass of a clip would only meet itself.
            if probe.walk is not None or (row := self.probes.get(self.find(probe.clip))) is None:
                yield None
                continue
            scores = np.full(classes.max(initial=-1) + 1, -np.inf)
            own = self._sign * self._values[row, columns].astype(np.float64)
            np.maximum.at(scores, classes, np.where(columns < 0, -np.inf, own))
            yield scores


def is_results(given: object) -> bool:
    if isinstance(given, str | os.PathLike):
        return Path(given).suffix.lower() in (".csv", ".npz") and not os.path.isdir(given)  # noqa: PTH112
    if isinstance(given, Mapping):
        return not given.keys().isdisjoint({"X", "scores", "distances"})
    return isinstance(given, Features)


def read_results(given: Any, place: str = "") -> Results:
    """Read a file, a `Features`, or a mapping with the keys of an `.npz` file. `place` names those two."""
    if isinstance(given, Features):
        name, columns = place or "features", dict(given.arrays)
    elif isinstance(given, Mapping):
        name, columns = place or ("features" if "X" in given else "scores"), dict(given)
    else:
        name, columns = os.fspath(given), _read(Path(given))
    if "X" in columns:
        return FeatureTable(name, columns)
    if is_results(columns):
        return ScoreMatrix(name, columns)
    raise GaitpipeError(
        f"{name} has none of the keys X, scores and distances, but only {', '.join(columns)}.",
        "bad_results",
    )


def _read(path: Path) -> dict[str, Any]:
    columns, key = {}, None
    try:
        if path.suffix.lower() == ".csv":
            return _read_csv(path)
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            for key in archive:
                columns[key] = archive[key]
    except (EOFError, MemoryError, OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        advice = (
            f" Save its key {key} as an array of numbers or of str, not of objects." if key else ""
        )
        raise GaitpipeError(
            f"{path} can't be read: {str(error).strip()}.{advice}", "bad_results"
        ) from error
    return columns


def _read_csv(path: Path) -> dict[str, Any]:
    """Without a column that names the person or the clip, it is a matrix with its clips along two edges."""
    import pandas as pd

    options = {"encoding": "utf-8-sig", "keep_default_na": False, "skipinitialspace": True}
    header = pd.read_csv(path, header=None, nrows=1, dtype=str, **options).iloc[0].tolist()
    if len(header) < 2:
        raise ValueError("it needs several columns, with commas between them")
    is_table = not {"person", "y", "clip"}.isdisjoint(header)
    # pandas writes its index in a column without a name.
    named = (
        [index for index, key in enumerate(header) if key in (*FACTS, "y", "")] if is_table else [0]
    )
    body = pd.read_csv(path, header=None, skiprows=1, dtype=dict.fromkeys(named, str), **options)
    if body.shape[1] != len(header):
        raise ValueError(f"its first row has {body.shape[1]} columns, and its header {len(header)}")
    numbers = body.drop(columns=named).apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    # An apostrophe keeps a spreadsheet from running a name as a formula.
    texts = {
        header[index]: body[index].str.replace(r"^'(?=[-+=@])", "", regex=True) for index in named
    }
    if not is_table:
        return {"scores": numbers, "probes": texts[header[0]], "gallery": header[1:]}
    keys = [key for index, key in enumerate(header) if index not in named]
    for row, column in np.argwhere(np.isnan(numbers))[:1]:
        raise ValueError(f"row {row + 1} of X has no number in the column {keys[column]}")
    # The columns of a matrix are named by row and place, as in `f0_7` and `double_head_x`.
    rows = Counter(key.partition("_")[0] for key in keys)
    if 1 < len(rows) < numbers.shape[1] and len(set(rows.values())) == 1:
        numbers = numbers.reshape(len(numbers), len(rows), -1)
    return {"X": numbers.astype(np.float32), **texts}


def _text(value: object) -> str:
    """None and NaN are how a data frame leaves a cell empty."""
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _tails(parts: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each ending of a path, the longest first, with and without a suffix. Its start comes with it."""
    return ((start, tail) for start in range(len(parts)) for tail in spellings(parts[start:]))


def _numbered(people: Sequence[str], recordings: Sequence[str]) -> list[str]:
    """Paths such as `alice/2`, for a table that has none: a clip for each recording, or else for each row."""
    numbers: defaultdict[str, dict[object, int]] = defaultdict(dict)
    return [
        f"{person}/{numbers[person].setdefault(recording or row, len(numbers[person]) + 1)}"
        for row, (person, recording) in enumerate(zip(people, recordings, strict=True))
    ]
