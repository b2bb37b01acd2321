"""Methods by name: each is a template and a recognizer, ours or another package's."""

from .method import (
    AUTO,
    PAPER_REDUCERS,
    Method,
    comparison_methods,
    list_recognizers,
    list_templates,
    parameter_keys,
    resolve_method,
)

__all__ = [
    "AUTO",
    "PAPER_REDUCERS",
    "Method",
    "comparison_methods",
    "list_recognizers",
    "list_templates",
    "parameter_keys",
    "resolve_method",
]
