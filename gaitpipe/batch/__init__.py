"""Read many clips at once, in worker processes or on a cluster."""

from .mapping import Failure, map_clips, read_clips

__all__ = ["Failure", "map_clips", "read_clips"]
