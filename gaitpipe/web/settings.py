"""What the app is started with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..batch import Runner
from ..progress import Notice
from ..usecases.watch import Event, Watching


@dataclass(frozen=True, kw_only=True)
class Settings:
    gallery: Path
    runner: Runner = field(default_factory=Runner)
    watching: Watching = field(default_factory=Watching)
    tell: Callable[[Event | Notice], None] = lambda _: None
    """Is given the cameras' events and notices, on their thread."""
