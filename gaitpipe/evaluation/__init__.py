"""Measure accuracy under a stated protocol, for one method or many, and present it."""

from .definition import PROTOCOLS
from .evaluation import Evaluation
from .figures import Figures, Rate
from .measurements import MethodResult
from .plan import Plan
from .significance import Lead

__all__ = ["PROTOCOLS", "Evaluation", "Figures", "Lead", "MethodResult", "Plan", "Rate"]
