"""Remember which walks in a folder's videos have been reported, and recognise them if they recur.

Each walk has a row in the gallery's `passes` table. Its trajectory has a row in `traces` for each
timeline that it was seen on.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

from ...gallery import Database, derived_id
from ..read_mark import ReadMark
from ..trajectory import LONGEST_GAP, Trajectory
from .journal import UNNAMED_SOURCE, GalleryReplacedError, Journal
from .listing import Version

_SAME_FRAMES = 0.02
"""Two readings of the same frames differ by less, in seconds and in shares of the picture."""
_EARLIEST_DATE = 1e8
"""A Unix time. Any smaller time counts from a video's start."""
_TRAJECTORY_COLUMNS = (
    "direction",
    "start_time",
    "end_time",
    "first_x",
    "first_y",
    "last_x",
    "last_y",
)
_SELECT_NEAR = """
    SELECT * FROM traces JOIN passes USING (key)
    WHERE timeline IS ? AND end_time > ? AND start_time < ?
    AND (folder = ? OR source IN (?, ?) OR source IS NULL)
"""


class Observation(NamedTuple):
    """A walk as one video shows it, on one timeline."""

    video: Path
    timeline: str
    trajectory: Trajectory


class _Match(NamedTuple):
    mismatch: float
    key: str


class ReadWalks:
    """The walks that have been found in one folder."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def any_during(self, timeline: str, start: float, end: float) -> bool:
        """Whether a known walk overlaps these times."""
        rows = self._rows_near(derived_id(timeline), start, end)
        return any(row["start_time"] < end and start < row["end_time"] for row in rows)

    def mark_for(
        self,
        observations: Sequence[Observation],
        in_duplicates: Sequence[Observation],
        taken_keys: Collection[str],
    ) -> ReadMark:
        """Return what notes a walk as read. A walk that is known already keeps its key.

        Args:
            observations: The walk, on each timeline of each video that it lies in.
            in_duplicates: The walk as other files would show it. These are sought, but not noted.
            taken_keys: Those of known walks that it can't be.
        """
        matches = []
        for observation in [*observations, *in_duplicates]:
            for match in self._compare_with_known(observation):
                if match.mismatch <= 1 and match.key not in taken_keys:
                    matches.append(match)
        key = min(matches).key if matches else self._new_key(observations[0])
        return ReadMark(key, [self._row(observation) for observation in observations])

    def is_reported(self, mark: ReadMark) -> bool:
        select = "SELECT 1 FROM passes WHERE key = ? AND told"
        return bool(self._journal.read(lambda database: database.query(select, mark.key)))

    def note_reported(self, mark: ReadMark, *, was_logged: bool) -> None:
        """Note that a walk needs no more attention.

        Raises:
            GalleryReplacedError: It `was_logged`, and yet the gallery doesn't have its mark.
        """

        def note(database: Database) -> None:
            is_new = mark.write(database)
            if is_new and was_logged:
                raise GalleryReplacedError
            database.query("UPDATE passes SET told = TRUE WHERE key = ?", mark.key)

        self._journal.write(note)

    def _new_key(self, observation: Observation) -> str:
        """Derive a key from the walk, so that it is the same if an unlogged walk is read again."""
        # Only plain values are hashed, since the text of a record or a NumPy number names its type.
        direction, *numbers = observation.trajectory
        facts = [self._journal.folder_id, observation.timeline, str(direction)]
        facts += [float(number) for number in numbers]
        return f"{derived_id(facts):x}"

    def _compare_with_known(self, observation: Observation) -> Iterator[_Match]:
        """Yield how well each known walk of about the same time fits."""
        own = observation.trajectory
        for row in self._rows_near(derived_id(observation.timeline), own.start, own.end):
            yield _Match(_trajectory(row).mismatch(own), row["key"])
        # The rows that an older format left have no timeline.
        for row in self._rows_near(None, own.start, own.end):
            if _may_share_timeline(observation, row):
                yield _Match(_trajectory(row).mismatch(own), row["key"])

    def _rows_near(self, timeline_id: int | None, start: float, end: float) -> list[Row]:
        """Return the trajectories near these times, from this folder or from where it was."""
        journal = self._journal
        named_source = journal.source_id if journal.is_named else None
        # The same video in two unnamed folders was moved, but the same date may be two cameras'.
        unnamed_source = UNNAMED_SOURCE if start < _EARLIEST_DATE else None
        parameters = (
            timeline_id,
            start - LONGEST_GAP,
            end + LONGEST_GAP,
            journal.folder_id,
            named_source,
            unnamed_source,
        )
        return journal.read(lambda database: database.query(_SELECT_NEAR, *parameters))

    def _row(self, observation: Observation) -> dict[str, object]:
        row: dict[str, object] = {
            "folder": self._journal.folder_id,
            "source": self._journal.source_id,
            "place": self._journal.place_of(observation.video),
            "timeline": derived_id(observation.timeline),
        }
        row.update(zip(_TRAJECTORY_COLUMNS, observation.trajectory, strict=True))
        return row


def _trajectory(row: Row) -> Trajectory:
    return Trajectory(*(row[column] for column in _TRAJECTORY_COLUMNS))


def _may_share_timeline(observation: Observation, older_row: Row) -> bool:
    """Whether a row without a timeline may be on this observation's.

    A date speaks for itself. But any video's walk may begin at 3 s, so such a row must be of the
    very same frames, and have been noted after the video was written.
    """
    older = _trajectory(older_row)
    if older.start > _EARLIEST_DATE:
        return True
    if older.largest_difference(observation.trajectory) >= _SAME_FRAMES:
        return False
    version = Version.of(observation.video)
    return version is not None and version.seconds < older_row["noted"]
