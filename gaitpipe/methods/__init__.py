"""Methods by name: each is a template and a recognizer, ours or another package's."""

from .method import AUTO, AnyMethod, Method, resolve_method, resolve_template
from .selection import comparison_methods

__all__ = [
    "AUTO",
    "AnyMethod",
    "Method",
    "comparison_methods",
    "resolve_method",
    "resolve_template",
]
