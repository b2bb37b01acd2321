"""Measure accuracy under a stated protocol, for one method or many, and present it.

`protocol_choice` turns the user's options into a `Protocol`, which says what is enrolled and what
is probed. `experiment` runs each method under it, and `accuracy` sums up the searches as figures.
Together those are the `Findings`, which `records`, `wording` and `documents` present.
"""

from .accuracy import Figures, Rate
from .evaluation import Evaluation
from .method_results import MethodResult
from .protocol_choice import Plan
from .protocol_file import PROTOCOLS

__all__ = ["PROTOCOLS", "Evaluation", "Figures", "MethodResult", "Plan", "Rate"]
