"""Read a video after the end of those before it, so that a pass which spans them is one walk."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from ...stages.decode import DecodedFrame, Footage
from ...stages.gait.refusal import Refusal
from ...stages.walk import Walk
from ..camera import RATE_ASSUMED
from .excerpt import Piece
from .joining import Ending
from .reporting import Desk
from .video import Video

_UNDECIDED = 2.5
"""Seconds. What is last seen so near a video's end may go on in the next."""
_LEAD_IN = 6.0
"""Seconds that are read again before the next video, at least."""
_BEFORE_A_PASS = 3.0
"""Seconds that are read again before a pass that was held."""
_LONGEST_HELD = 20.0
"""Seconds. A pass that has lasted so long is judged at once."""
_JITTER = 0.3
"""Seconds by which two readings may differ on when something was last seen."""
_ROUNDING = 1e-6


class _Find(NamedTuple):
    found: Walk | Refusal
    portrait: bytes | None


class Reading(Footage):
    """It reports the passes that end in it, and holds one that reaches its end for the next."""

    def __init__(self, piece: Piece, desk: Desk) -> None:
        self.video = piece.video
        self.camera = piece.camera
        self.rate_known = piece.footage().rate_known
        self.pieces = [piece]
        """Its own video's is the last."""
        self.has_grown = False
        """Whether it goes on from an earlier state of its own video."""
        self.is_moving = False
        """Whether something moves as it ends."""
        self._desk = desk
        self._held: list[_Find] = []
        self._ending = Ending()
        self._end = math.inf
        self._lead_from = -math.inf
        """The time from which the next reading goes over this one's footage again."""
        self._counted_until = -math.inf
        """Refusals that end before this time were counted by an earlier reading."""
        self._met: set[str] = set()

    @property
    def length(self) -> float:
        """That of its own video, once it has run."""
        return self.pieces[-1].end + self._ending.step

    @property
    def is_complete(self) -> bool:
        """Whether its video was read to the end that it states, so that no more is to come."""
        header = self.video.header
        return header.is_closed and self.length > header.length - _JITTER

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    @property
    def is_loose(self) -> bool:
        """Whether a pass may run over its end."""
        return self.is_moving or self.is_holding

    def seam(self, video: Video) -> float | None:
        """Return the time from which another video goes on where this one ends, if it does."""
        overlap = 0.0
        if video.start is not None and self.video.start is not None:
            overlap = self.video.start + self.length - video.start
        own = self.pieces[-1]
        following = replace(own, video=video, after=(*own.after, self.video.path))
        return self._ending.seam(lambda start: replace(following, start=start).footage(), overlap)

    def take_over(self, earlier: "Reading", seam: float) -> bool:
        """Begin with the end of an earlier reading, unless its files have changed since."""
        own = self.pieces[-1]
        lead = earlier._last_pieces()
        self.has_grown = self.video.has_grown_from(earlier.video)
        if self.has_grown:
            shorter = lead.pop()
            own = replace(own, start=shorter.start, offset=shorter.offset)
        else:
            # A seam within the video lies half a step before the next frame.
            step = earlier._ending.step / (2 if seam else 1)
            own = replace(own, start=seam, offset=earlier._end + step - seam)
        if not all(piece.video.is_unchanged() for piece in lead):
            return False
        self.pieces = [*lead, own]
        self._counted_until = earlier._counted_until
        return True

    def run(self) -> None:
        if not self.rate_known:
            self.camera.warn(RATE_ASSUMED)
        for found in self.camera.pipeline.stream(self):
            find = _Find(found, self.camera.portrait(found) if isinstance(found, Walk) else None)
            if found.end > self._end - _UNDECIDED and found.start > self._end - _LONGEST_HELD:
                self._held.append(find)
            else:
                self._give(find)

        held = [find.found for find in self._held]
        self._counted_until = min((found.end - _JITTER for found in held), default=self._end)
        needed = [found.start - _BEFORE_A_PASS for found in held]
        self._lead_from = min([self._end - _LEAD_IN, *needed])
        self.is_moving = self._ending.is_moving
        if not self.is_loose:
            self._ending.drop_pictures()

    def release(self) -> None:
        """Judge what was held by the part that there is."""
        if self._held:
            for find in self._held:
                self._give(find)
            self._held = []
            self._counted_until = self._end

    def __iter__(self) -> Iterator[DecodedFrame]:
        for piece in self.pieces:
            yield from self._frames(piece)
        self._end = self._ending.time
        own = self.pieces[-1]
        self.pieces[-1] = replace(own, end=self._end - own.offset + _ROUNDING)

    def _frames(self, piece: Piece) -> Iterator[DecodedFrame]:
        """Yield a piece's frames, in the reading's time."""
        # A copy may end where its original does, so it is opened at a time that it is sure to have.
        footage = replace(piece, start=max(piece.start - 1, 0)).footage()
        for frame in footage:
            self._desk.look()
            if frame.time > piece.end:
                break
            shifted = frame._replace(time=piece.offset + frame.time)
            if frame.time >= piece.start and shifted.time > self._ending.time:
                self._ending.see(shifted)
                filmed = piece.recorded and piece.recorded + timedelta(seconds=frame.time)
                self.camera.see(shifted, filmed)
                yield shifted
        self.damage = footage.damage

    def _last_pieces(self) -> list[Piece]:
        """Return the footage that the next reading begins with."""
        return [
            replace(piece, start=max(piece.start, self._lead_from - piece.offset))
            for piece in self.pieces
            if piece.offset + piece.end > self._lead_from
        ]

    def _give(self, find: _Find) -> None:
        found = find.found
        touched = self._pieces_under(found)
        if isinstance(found, Walk):
            self._desk.give_walk(found, find.portrait, touched, self._met)
        elif found.end > self._counted_until:
            self._desk.give_refusal(found, touched)

    def _pieces_under(self, found: Walk | Refusal) -> list[Piece]:
        """Return the pieces that a pass lies in, or the nearest if it falls between two."""
        begun = [each for each in self.pieces if each.offset + each.start <= found.end]
        touched = [each for each in begun if each.offset + each.end >= found.start]
        return touched or begun[-1:] or self.pieces[:1]
