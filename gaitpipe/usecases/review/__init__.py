"""Review the walks that cameras kept: suggest who each group is, and act on what the user says."""

from .changes import Change as Change
from .groups import Group as Group
from .groups import Sitting as Sitting
from .kept import unreviewed as unreviewed
from .questions import Review as Review
