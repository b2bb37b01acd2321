"""The enrolled people and their walks, in one SQLite file."""

from .company import are_two_people
from .entry import Entry, normalise_name
from .gallery import AlreadyEnrolledError, Gallery

__all__ = ["AlreadyEnrolledError", "Entry", "Gallery", "are_two_people", "normalise_name"]
