"""The enrolled people, their walks and the log of who walked by, in one SQLite file."""

from .database import UNAVAILABLE
from .entry import Entry
from .gallery import AlreadyEnrolledError, Gallery
from .log import DEFAULT_DAYS, Retention
from .names import name_key, normalise_camera, normalise_name
from .people import Person, Who
from .sighting import Sighting

__all__ = [
    "DEFAULT_DAYS",
    "UNAVAILABLE",
    "AlreadyEnrolledError",
    "Entry",
    "Gallery",
    "Person",
    "Retention",
    "Sighting",
    "Who",
    "name_key",
    "normalise_camera",
    "normalise_name",
]
