"""What was found in a clip, and what the user said of it. It is held only until its job is cleared."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from ..gallery import Entry
from ..identification import Result
from ..pipeline import Outcome
from ..stages.reason import Reason
from ..stages.walk import Walk


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(frozen=True)
class Standing:
    """What one revision of the gallery says of a walk. It is never edited, only worked out again."""

    revision: str = ""
    entry: Entry | None = None
    """The walk itself, if it is enrolled."""
    result: Result | None = None
    person: int | None = None
    """The id of whoever it is enrolled or recognised as. The walk is erased with them."""
    other_way: bool = False
    """Whether the likeliest person's latest outfit is enrolled only in other directions."""


@dataclass(eq=False)
class FoundWalk:
    walk: Walk
    file: str
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG of the walker in the scene. Masks and walk files have none."""
    video: Path | None = None
    group: int | None = None
    added: tuple[int, ...] = ()
    """The ids of the walks that enrolling it, or its clip, added. Only those can be undone from here."""
    meant_for: str | None = None
    """The name that the user gave. Its job knows who that is now."""
    left_out: Reason | None = None
    now: Standing = Standing()

    @property
    def can_undo(self) -> bool:
        return self.now.entry is not None and self.now.entry.id in self.added

    def delete_pictures(self) -> None:
        video, self.video, self.scene = self.video, None, None
        if video:
            video.unlink(missing_ok=True)


@dataclass(eq=False)
class ReadClip:
    """One input of a job: a clip, or a file that turned out not to be one."""

    outcome: Outcome
    """Its source is its path among the uploaded files. Its walks are in `walks` instead."""
    walks: list[FoundWalk] = field(default_factory=list)
    meant_for: str | None = None
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG that shows why it has no walk."""
