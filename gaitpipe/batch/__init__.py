"""Read many clips at once, in worker processes or on a cluster."""

from .runner import AnyPath, Failure, Inputs, Runner, map_clips, read_clips

__all__ = ["AnyPath", "Failure", "Inputs", "Runner", "map_clips", "read_clips"]
