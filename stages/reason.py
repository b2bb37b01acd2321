"""Why something was refused or is in doubt."""

from typing import Self


class Reason(str):
    """A sentence for people, which gives the cause and the remedy, with a `code` for programs.

    The sentence may be reworded in any release. The code stays the same.
    """

    code: str

    def __new__(cls, code: str, sentence: str) -> Self:
        reason = super().__new__(cls, sentence)
        reason.code = code
        return reason

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.code, str(self))


def code_of(reason: Reason | None) -> str | None:
    return None if reason is None else reason.code


class StoppedError(Exception):
    """A stage can't go on. The walks that had ended before are still good."""

    def __init__(self, code: str, sentence: str) -> None:
        super().__init__(sentence)
        self.reason = Reason(code, sentence)
