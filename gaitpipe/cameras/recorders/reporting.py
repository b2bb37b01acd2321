"""Report what a reading has found, unless another video or an earlier run has shown it already."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ...inputs import content_digest
from ...stages.decode import UnreadableError
from ...stages.gait.refusal import Refusal
from ...stages.walk import Walk
from ..inbox import CameraWalk
from ..trajectory import Trace
from .cameras import FolderCameras
from .excerpt import Piece
from .journal import Journal, Sight
from .video import Video


@dataclass(frozen=True)
class Desk:
    """What all the readings of one folder work with."""

    journal: Journal
    cameras: FolderCameras
    report: Callable[[CameraWalk], bool]
    """Returns once the pass has been logged and told, or with False if it isn't wanted."""
    look: Callable[[], None]
    """Is called for each frame, so that the folder is looked after during a long video too."""

    def give_walk(
        self,
        walk: Walk,
        portrait: bytes | None,
        pieces: Sequence[Piece],
        met: set[str],
    ) -> None:
        """Report a walk, unless its pass has been told. One that a kill left untold comes again.

        Args:
            pieces: Those that the walk lies in.
            met: The keys of this reading's earlier passes, which gains this one's. A known pass
                accounts for one walk only, since two people may pass together.
        """
        pieces = [self.cameras.place_again(piece, walk) for piece in pieces]
        sights = [
            Sight(piece.video.path, timeline, Trace.of(walk, origin=origin))
            for piece in pieces
            for timeline, origin in piece.timelines()
        ]
        elsewhere = [sight for piece in pieces for sight in self._sights_elsewhere(walk, piece)]
        mark = self.journal.mark_for(sights, elsewhere, taken=met)
        met.add(mark.key)
        was_logged = False
        if not self.journal.is_told(mark):
            last = pieces[-1]
            found = CameraWalk(
                last.camera, _as_of(pieces[0], walk), portrait, last.video.backlog, mark
            )
            was_logged = self.report(found)
        self.journal.note_told(mark, was_logged=was_logged)

    def give_refusal(self, refusal: Refusal, pieces: Sequence[Piece]) -> None:
        timeline, origin = next(pieces[0].timelines())
        start, end = origin + refusal.start, origin + refusal.end
        noted = self.journal.passes(timeline, start, end)
        # The stump of a pass that another video showed whole is no sign of a badly placed camera.
        if not any(trace.start < end and start < trace.end for _, trace in noted):
            pieces[-1].camera.count(refusal)

    def _sights_elsewhere(self, walk: Walk, piece: Piece) -> Iterator[Sight]:
        """Yield a walk as other files with the same footage would have shown it."""
        span = walk.start - piece.offset, walk.end - piece.offset
        for timeline, shift in self.cameras.same_footage(piece.video, span):
            yield Sight(piece.video.path, timeline, Trace.of(walk, origin=shift - piece.offset))


def _as_of(piece: Piece, walk: Walk) -> Walk:
    """Return a walk as one of the video in which it begins."""
    return replace(
        walk,
        times=walk.times - piece.offset,
        source=str(piece.video.path),
        recorded=piece.recorded.isoformat() if piece.recorded else "",
        digest=_digest(piece.video),
    )


@lru_cache(maxsize=16)
def _digest(video: Video) -> str:
    """A long video may hold many walks, and is hashed only once."""
    try:
        return content_digest(video.path)
    except UnreadableError:
        return ""
