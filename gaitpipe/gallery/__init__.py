"""The enrolled people and their walks, in one SQLite file."""

from .entry import Entry, normalise_name
from .gallery import Gallery

__all__ = ["Entry", "Gallery", "normalise_name"]
