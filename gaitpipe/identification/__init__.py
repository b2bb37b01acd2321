"""From a walk to a name, or to `unknown`.

A walk goes through these modules in order:

1. `identifier` takes the question, and runs the steps below against a `fitted` gallery.
2. `evidence` embeds the walk with the gait network, and adds its `clues`: outfit and height.
3. `matcher` scores that evidence against each person. Its `Verdict` has a doubt unless it is a
   match. To see why a walk was `unknown`, start at `OpenSetMatcher._doubt`.
4. `doubts` turns the doubt into the `Reason` that the user reads.
5. `result` holds the answer, with a `candidate` for each of the likeliest people.

The other modules compare walks with each other. `pairs` gives the scores, `outliers` finds the
walks that should not be enrolled, and `gallery_check` reports on those that have been.
"""

from .candidate import Candidate
from .identifier import Identifier
from .matcher import DEFAULT_FALSE_MATCH_RATE
from .result import Decision, Result

__all__ = ["DEFAULT_FALSE_MATCH_RATE", "Candidate", "Decision", "Identifier", "Result"]
