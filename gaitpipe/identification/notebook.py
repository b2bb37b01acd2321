"""Show a result in a notebook, as HTML that takes the notebook's own fonts and colours."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Template

_PAGE: Template = Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)


def result_html(record: Mapping[str, Any]) -> str:
    """Return a `Result`'s record as its answer, over a dot for each candidate and for the threshold."""
    scores = [(each["subject"], each["score"], False) for each in record["candidates"]]
    if record["threshold"] is not None:
        scores.append(("Needed for a match", record["threshold"], True))
    scores.sort(key=lambda each: -each[1])
    values = [score for _, score, _ in scores]
    low, high = min(values, default=0), max(values, default=0)
    # Scores have no natural zero, so they are dots on a line, not bars.
    dots = [(name, score, needed, (score - low) / (high - low or 1)) for name, score, needed in scores]
    return _PAGE.render(result=record, dots=dots)
