"""What was found in a clip. It is held in memory, and only until its job is cleared."""

import os
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..gallery import Entry
from ..identification import Result
from ..pipeline import Pipeline
from ..stages.reason import Reason
from ..stages.walk import Walk
from ..walkfile import save_walk


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(eq=False)
class FoundWalk:
    walk: Walk
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG of the walker in the scene. Masks and walk files have none."""
    video: Path | None = None
    result: Result | None = None
    """Whose walk the gallery took it for at the time."""
    walk_id: int | None = None
    """Its number in the gallery, if it was enrolled from here. It may have been removed since."""
    was_added: bool = False
    """False if the gallery had it already, so that there is nothing to undo."""
    meant_for: str | None = None
    left_out: Reason | None = None
    """Why it was not enrolled for the person that it was `meant_for`."""
    group: int | None = None
    camera: str = ""
    kept_file: Path | None = None
    """Where a camera's unknown walk is kept until it is named or discarded."""
    _was_kept: tuple[Path, float] | None = None
    """That file and its modification time, once the walk has been named."""

    @property
    def has_expired(self) -> bool:
        """Whether it was kept in a file that has gone."""
        return bool(self.kept_file and not self.kept_file.exists())

    def note_entry(self, entries: Iterable[Entry], *, added: Collection[int | None]) -> None:
        """Find this walk among a person's entries, of which those numbered in `added` are new."""
        same_clip = [each for each in entries if each.digest == self.walk.digest or each.id in added]
        own = [each.id for each in same_clip if each.spans(self.walk)]
        if own and self.walk_id != own[-1]:
            self.walk_id, self.was_added = own[-1], own[-1] in added

    def stop_keeping(self) -> None:
        """Delete the kept file of a walk that now has a name."""
        file, self.kept_file = self.kept_file, None
        if file:
            with suppress(FileNotFoundError):
                self._was_kept = file, file.stat().st_mtime
                file.unlink()

    def keep_again(self) -> None:
        """Undo `stop_keeping`. The file gets its old time back, so that it expires when it would have."""
        if self._was_kept:
            file, modified = self._was_kept
            save_walk(self.walk, file)
            os.utime(file, (modified, modified))
            self.kept_file, self._was_kept = file, None

    def delete_files(self) -> None:
        for path in filter(None, (self.video, self.kept_file)):
            path.unlink(missing_ok=True)


@dataclass(eq=False)
class ReadClip:
    source: str
    """Its path among the uploaded files."""
    walks: list[FoundWalk]
    reason: Reason | None = None
    """Why it has no walk."""
    damage: str | None = None
    pipeline: Pipeline | None = None
    """The one in whose pictures the walks' boxes lie, if the clip had to be turned or stretched."""
    id: str = field(default_factory=new_id)
    scene: bytes | None = None
    """A JPEG that shows the reason."""
