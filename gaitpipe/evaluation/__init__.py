"""Measure accuracy under a stated protocol, for one method or many."""

from ..methods import resolve_methods
from .casia import PROTOCOLS, named_protocol
from .comparison import Evaluation, MethodResult, compare
from .figures import Figures, Rate
from .protocol import Protocol, cross_validation, two_folders

__all__ = [
    "PROTOCOLS",
    "Evaluation",
    "Figures",
    "MethodResult",
    "Protocol",
    "Rate",
    "compare",
    "cross_validation",
    "named_protocol",
    "resolve_methods",
    "two_folders",
]
