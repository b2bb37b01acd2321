"""Measure accuracy under a stated protocol, for one method or many, and present it."""

from .accuracy import Figures, MethodResult, Rate
from .evaluation import Evaluation
from .protocol_choice import Plan
from .protocol_file import PROTOCOLS

__all__ = ["PROTOCOLS", "Evaluation", "Figures", "MethodResult", "Plan", "Rate"]
