"""A code with a message: the one form of every refusal, doubt, warning and error."""

from typing import Self


class Reason(str):
    """A sentence for people, which gives the cause and the remedy, with a `code` for programs.

    The sentence may be reworded in any release. The code stays the same.
    """

    code: str

    def __new__(cls, code: str, message: str) -> Self:
        reason = super().__new__(cls, message)
        reason.code = code
        return reason

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.code, self.message)

    @property
    def message(self) -> str:
        """The sentence as plain text."""
        return str(self)

    def about(self, subject: object) -> "Reason":
        """The same reason, led by the name of the file or camera that it concerns."""
        return Reason(self.code, f"{subject}: {self}")


def code_of(reason: Reason | None) -> str | None:
    return None if reason is None else reason.code


class ReasonedError(Exception):
    """An error that carries a `Reason`. Give it one, or a message and a code."""

    def __init__(self, message: object, code: str | None = None) -> None:
        super().__init__(message)
        if not code:
            code = message.code if isinstance(message, Reason) else "error"
        self.reason = Reason(code, str(message))

    @property
    def code(self) -> str:
        return self.reason.code


class StoppedError(ReasonedError):
    """A stage can't go on. The walks that had ended before are still good."""
