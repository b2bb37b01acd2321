"""The error that gaitpipe raises when it can't do what was asked."""


class GaitpipeError(Exception):
    """A problem the user can fix. The message names the file, the cause and the remedy."""
