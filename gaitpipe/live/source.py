"""What every live source provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from ..pipeline import Pipeline
from ..progress import Notice
from ..stages.gait.refusal import Refusal
from ..stages.walk import Walk

DECODER_THREADS = 2
"""Each further thread would hold back one more frame, and cameras share the cores among them anyway."""


class CameraNotice(Notice):
    camera: str
    """The name of the source that it is about."""


Finding = Walk | Refusal | Notice
Report = Callable[[Finding], None]
"""Returns once the finding has been dealt with, or raises `CancelledError` if it never will be."""


@dataclass(frozen=True)
class Source(ABC):
    name: str
    """Stands for the camera in events, messages and the gallery. It never holds a password."""

    @abstractmethod
    def run(self, pipeline: Pipeline, report: Report, stop: Event) -> None:
        """Report whatever is found until the source ends or `stop` is set."""

    def notice(self, code: str, message: str) -> CameraNotice:
        notice = CameraNotice(code, f"{self.name}: {message}")
        notice.camera = self.name
        return notice
