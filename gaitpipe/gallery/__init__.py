"""The enrolled people and their walks, in one SQLite file."""

from .entry import Entry, normalise_camera, normalise_name
from .gallery import AlreadyEnrolledError, Gallery

__all__ = ["AlreadyEnrolledError", "Entry", "Gallery", "normalise_camera", "normalise_name"]
