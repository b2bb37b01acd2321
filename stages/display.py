"""Show a walk in a notebook. It uses nothing of the application, so that a `Walk` can call it."""

import base64
from collections.abc import Mapping
from html import escape

import cv2
import numpy as np

from .arrays import Floats, Gray

_POSES = 8


def walk_html(silhouettes: Gray, phase: Floats, facts: Mapping[str, str]) -> str:
    """Return the middle gait cycle and the mean of the (n, 64, 64) `silhouettes`, over a table of `facts`."""
    wanted = np.median(phase) - 0.5 + np.arange(_POSES) / _POSES
    poses = np.hstack(list(silhouettes[np.abs(phase - wanted[:, np.newaxis]).argmin(axis=1)]))
    mean = silhouettes.mean(axis=0).round().astype(np.uint8)
    names = "".join(f"<th>{escape(name)}</th>" for name in facts)
    values = "".join(f"<td>{escape(value)}</td>" for value in facts.values())
    return (
        f"<div>{_image(poses, 'Two steps')} {_image(mean, 'The average silhouette')}"
        f"<table><tr>{names}</tr><tr>{values}</tr></table></div>"
    )


def _image(picture: Gray, label: str) -> str:
    png = base64.b64encode(cv2.imencode(".png", picture)[1].tobytes()).decode()
    return f'<img src="data:image/png;base64,{png}" alt="{label}" title="{label}" style="display: inline">'
