"""A protocol as a data file. The built-in ones lie in `protocols/`, and docs/evaluation.md has the keys."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError, model_validator

from ..errors import GaitpipeError
from ..inputs import Clip
from .patterns import Chooser
from .protocol import NamedClip, Split

CROSS_VALIDATION = "cross-validation"
BUILT_IN = {
    path.stem: path for path in sorted(Path(__file__).with_name("protocols").glob("*.toml"))
}
PROTOCOLS = (CROSS_VALIDATION, *sorted(BUILT_IN))


def _checked_layout(layout: re.Pattern[str]) -> re.Pattern[str]:
    if "person" not in layout.groupindex or layout.groupindex.keys() - {"person", "take", "view"}:
        raise ValueError(
            "it needs the group (?P<person>...), and may have only take and view besides"
        )
    return layout


_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_AllOrNamed = BeforeValidator(lambda value: value if isinstance(value, dict) else {"all": value})
Patterns = Annotated[list[str], _OneOrMore]


class Division(BaseModel, extra="forbid"):
    gallery: Patterns = []
    """By default, every clip that is no probe."""
    probes: Annotated[dict[str, Patterns], _AllOrNamed] = {}
    """By the name of their condition."""


class Definition(Division):
    dataset: str = ""
    description: str = ""
    layout: Annotated[
        list[Annotated[re.Pattern[str], AfterValidator(_checked_layout)]], _OneOrMore
    ] = []
    example: str = ""
    people: Patterns = []
    training: Patterns = []
    view_names: dict[str, str] = {}
    rank_clips: bool = False
    closed_set: bool = False
    splits: list[Division] = []

    @model_validator(mode="after")
    def _has_probes(self) -> Self:
        if not all(each.probes for each in self.splits or [self]) or (self.splits and self.probes):
            raise ValueError(
                "the key probes must stand either at the top, or in each of the splits"
            )
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                problem = f"there is no such key. The keys are {', '.join(cls.model_fields)}"
            problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), problem]))
        except (OSError, ValueError) as error:
            problem = f"it can't be read as TOML in UTF-8: {error}"
        raise GaitpipeError(f"The protocol {path} is wrong. {problem}.", "bad_protocol")

    def name(self, clip: Clip) -> NamedClip | None:
        """What the layout finds in a clip's path, if it fits."""
        for layout in self.layout:
            if (found := layout.search(clip.relative.as_posix())) and found["person"]:
                take, view = map(found.groupdict().get, ("take", "view"))
                view = view and self.view_names.get(view, view)
                return NamedClip(clip, found["person"], take=take, view=view)
        return None

    def named(self, clips: Sequence[Clip], place: str) -> list[NamedClip]:
        if found := list(filter(None, map(self.name, clips))):
            return found
        raise GaitpipeError(
            f"{place} isn't laid out as {self.dataset or 'the protocol says'}: it has {clips[0].relative}, "
            f"and should have clips like {self.example or self.layout[0].pattern}.",
            "bad_protocol",
        )

    def divided(self, chooser: Chooser) -> Iterator[Split]:
        """Yield a split for each division, and where the layout finds views, for each view of its gallery."""
        for division in self.splits or [self]:
            probes = [
                replace(each, condition=condition)
                for condition, patterns in division.probes.items()
                for each in chooser.clips(patterns)
            ]
            probed = {each.clip for each in probes}
            rest = [each for each in chooser.named if each.clip not in probed]
            enrolled = chooser.clips(division.gallery) if division.gallery else rest
            expected = frozenset(each.name for each in probes if self.closed_set)
            for view in dict.fromkeys(each.view for each in enrolled):
                gallery = [each for each in enrolled if each.view == view]
                # Across views, a clip may be enrolled in its own view and tested against the others.
                own = {each.clip for each in gallery if view}
                yield Split(
                    gallery, [each for each in probes if each.clip not in own], view, expected
                )
