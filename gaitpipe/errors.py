"""The error that gaitpipe raises when it can't do what was asked."""

from .stages.reason import ReasonedError


class GaitpipeError(ReasonedError):
    """A problem the user can fix. The message names the file, the cause and the remedy.

    Where a front end has a command or a button for the remedy, `code` tells it which.
    """
