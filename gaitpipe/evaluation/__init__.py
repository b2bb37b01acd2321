"""Measure accuracy under a stated protocol, for one method or many, and present it."""

from .accuracy import Figures, MethodResult, Rate
from .definition import PROTOCOLS
from .evaluation import Evaluation
from .plan import Plan

__all__ = ["PROTOCOLS", "Evaluation", "Figures", "MethodResult", "Plan", "Rate"]
