"""The error that gaitpipe raises when it can't do what was asked."""


class GaitpipeError(Exception):
    """A problem the user can fix. The message names the file, the cause and the remedy.

    Where a front end has a command or a button for the remedy, `code` tells it which.
    """

    def __init__(self, message: object, code: str = "error") -> None:
        super().__init__(message)
        self.code = code
