"""Read many clips at once, in worker processes or on a cluster."""

from .mapping import Failure, map_clips, read_clips
from .runner import AnyPath, Inputs, Runner

__all__ = ["AnyPath", "Failure", "Inputs", "Runner", "map_clips", "read_clips"]
