"""From a walk to a name, or to `unknown`."""

from .identifier import DEFAULT_FALSE_MATCH_RATE, Identifier
from .result import Candidate, Decision, Result

__all__ = ["DEFAULT_FALSE_MATCH_RATE", "Candidate", "Decision", "Identifier", "Result"]
