"""From a walk to a name, or to `unknown`."""

from .candidate import Candidate
from .identifier import Identifier
from .matcher import DEFAULT_FALSE_MATCH_RATE
from .result import Decision, Result

__all__ = ["DEFAULT_FALSE_MATCH_RATE", "Candidate", "Decision", "Identifier", "Result"]
