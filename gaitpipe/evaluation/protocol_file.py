"""A protocol as a TOML file, whose keys docs/evaluation.md lists. `protocols/` has our own."""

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
_BUILT_IN_FOLDER = Path(__file__).with_name("protocols")
BUILT_IN = {path.stem: path for path in sorted(_BUILT_IN_FOLDER.glob("*.toml"))}
PROTOCOLS = (CROSS_VALIDATION, *sorted(BUILT_IN))


def _checked_layout(layout: re.Pattern[str]) -> re.Pattern[str]:
    groups = set(layout.groupindex)
    if "person" not in groups or not groups <= {"person", "take", "view"}:
        message = "it needs the group (?P<person>...), and may have only take and view besides"
        raise ValueError(message)
    return layout


_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_AllOrNamed = BeforeValidator(lambda value: value if isinstance(value, dict) else {"all": value})
Patterns = Annotated[list[str], _OneOrMore]
Layout = Annotated[re.Pattern[str], AfterValidator(_checked_layout)]


class Division(BaseModel, extra="forbid"):
    """The patterns that choose one gallery and its probes."""

    gallery: Patterns = []
    """By default, every clip that is no probe."""
    probes: Annotated[dict[str, Patterns], _AllOrNamed] = {}
    """By the name of their condition."""


class Definition(Division):
    """What a protocol's file says. It is one division itself, unless it has `splits`."""

    dataset: str = ""
    description: str = ""
    layout: Annotated[list[Layout], _OneOrMore] = []
    example: str = ""
    people: Patterns = []
    training: Patterns = []
    view_names: dict[str, str] = {}
    rank_clips: bool = False
    closed_set: bool = False
    splits: list[Division] = []

    @model_validator(mode="after")
    def _has_probes(self) -> Self:
        is_in_both = self.splits and self.probes
        if is_in_both or not all(division.probes for division in self.divisions):
            message = "the key probes must stand either at the top, or in each of the splits"
            raise ValueError(message)
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            problem = _first_problem(error)
        except (OSError, ValueError) as error:
            problem = f"it can't be read as TOML in UTF-8: {error}"
        raise GaitpipeError(f"The protocol {path} is wrong. {problem}.", "bad_protocol")

    @property
    def divisions(self) -> Sequence[Division]:
        return self.splits or [self]

    @property
    def summary(self) -> str:
        """The data set and the description, as far as the file gives them."""
        return ": ".join(text for text in (self.dataset, self.description) if text)

    def name(self, clip: Clip) -> NamedClip | None:
        """Return the person, take and view that the layout finds in a clip's path, if it fits."""
        for layout in self.layout:
            found = layout.search(clip.relative.as_posix())
            if found and found["person"]:
                groups = found.groupdict()
                view = groups.get("view")
                if view:
                    view = self.view_names.get(view, view)
                return NamedClip(clip, found["person"], take=groups.get("take"), view=view)
        return None

    def named(self, clips: Sequence[Clip], place: str) -> list[NamedClip]:
        """Name the clips that fit the layout. If none does, the data set at `place` is refused."""
        names = [self.name(clip) for clip in clips]
        if not any(names):
            layout = self.dataset or "the protocol says"
            example = self.example or self.layout[0].pattern
            raise GaitpipeError(
                f"{place} isn't laid out as {layout}: it has {clips[0].relative}, "
                f"and should have clips like {example}.",
                "bad_protocol",
            )
        return [named for named in names if named]

    def divided(self, chooser: Chooser) -> Iterator[Split]:
        """Yield a split for each division, or for each view of its gallery if there are views."""
        for division in self.divisions:
            probes = []
            for condition, patterns in division.probes.items():
                probes += [replace(each, condition=condition) for each in chooser.clips(patterns)]
            if division.gallery:
                enrolled = chooser.clips(division.gallery)
            else:
                enrolled = _without(chooser.named, probes)
            expected = frozenset(each.name for each in probes) if self.closed_set else frozenset()

            for view in dict.fromkeys(each.view for each in enrolled):
                gallery = [each for each in enrolled if each.view == view]
                # Across views, a clip may be enrolled in its view and tested against the others.
                tested = _without(probes, gallery) if view else probes
                yield Split(gallery, tested, view, expected)


def _without(named: Sequence[NamedClip], others: Sequence[NamedClip]) -> list[NamedClip]:
    left_out = {each.clip for each in others}
    return [each for each in named if each.clip not in left_out]


def _first_problem(error: ValidationError) -> str:
    """Say what is wrong, after the key that it is wrong with, such as `probes.bag`."""
    first = error.errors()[0]
    if first["type"] == "extra_forbidden":
        problem = f"there is no such key. The keys are {', '.join(Definition.model_fields)}"
    else:
        problem = first["msg"].removeprefix("Value error, ")
    key = ".".join(str(part) for part in first["loc"])
    return f"{key}: {problem}" if key else problem
