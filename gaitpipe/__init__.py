"""Recognise enrolled people by their walk.

import gaitpipe

gaitpipe.enroll("sample_videos/people", "people.db")
for result in gaitpipe.identify("sample_videos/probes", "people.db"):
    print(result.source, result.decision, result.subject)
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "api.cameras": ("group", "watch"),
    "api.recognition": (
        "enroll",
        "examine",
        "export_walks",
        "find_walks",
        "identify",
        "process",
        "verify",
    ),
    "enrolment.single": ("Enrolment",),
    "errors": ("GaitpipeError",),
    "evaluation": ("Evaluation",),
    "evaluation.features": ("Features",),
    "gallery": ("Gallery",),
    "identification": ("Candidate", "Identifier", "Result"),
    "methods": ("resolve_method",),
    "pipeline": ("Outcome", "Pipeline"),
    "api.research": ("evaluate", "features"),
    "stages.walk": ("Walk",),
}

__all__ = [
    "Candidate",
    "Enrolment",
    "Evaluation",
    "Features",
    "GaitpipeError",
    "Gallery",
    "Identifier",
    "Outcome",
    "Pipeline",
    "Result",
    "Walk",
    "enroll",
    "evaluate",
    "examine",
    "export_walks",
    "features",
    "find_walks",
    "group",
    "identify",
    "process",
    "resolve_method",
    "verify",
    "watch",
]

# Type checkers see plain imports. At run time each name is imported when first used, to keep start-up short.
if TYPE_CHECKING:
    from .api.cameras import group, watch
    from .api.recognition import (
        enroll,
        examine,
        export_walks,
        find_walks,
        identify,
        process,
        verify,
    )
    from .api.research import evaluate, features
    from .enrolment.single import Enrolment
    from .errors import GaitpipeError
    from .evaluation import Evaluation
    from .evaluation.features import Features
    from .gallery import Gallery
    from .identification import Candidate, Identifier, Result
    from .methods import resolve_method
    from .pipeline import Outcome, Pipeline
    from .stages.walk import Walk

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{home}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
