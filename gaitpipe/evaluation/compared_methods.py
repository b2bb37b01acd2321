"""What is compared: methods that run here, features with a recognizer, and ready-made scores."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import GaitpipeError
from ..inputs import Clip
from ..methods import AUTO, Method, resolve_method
from ..methods.parameters import with_parameters
from ..methods.registry import Part, named
from ..methods.selection import expanded, sweep
from ..stages.reason import Reason
from .external import FeatureTable, Results, ScoreMatrix, is_results, read_results

_LABELLED = re.compile(r"(?P<label>[^=/\\*?\[]+)=(?P<value>.+)")
_FILE_AND_RECOGNIZER = re.compile(r"(.+?\.(?:npz|csv))\+(.+)", re.IGNORECASE)
_WHOLE_METHODS = re.compile(r"papers$|all$|[\w-]+\+")
"""The start of a name that stands for more than a recognizer."""


@dataclass
class ComparedMethod:
    """One row of the comparison: a method with one setting of its parameters, and its label."""

    label: str
    method: Method | ScoreMatrix
    results: Sequence[Results] = field(default=(), compare=False)
    """The features or scores that it takes in place of walks."""

    def check_results(self, clips: Sequence[Clip]) -> list[Reason]:
        """Return a warning if its `results` lack some of the `clips`.

        They are refused if they lack all, or would give two clips the same samples.
        """
        if not self.results:
            return []
        first = self.results[0]
        if len(self.results) == 1 and isinstance(first, FeatureTable):
            first.check_apart(clips)

        missing = [clip for clip in clips if not any(each.find(clip) for each in self.results)]
        if not missing:
            return []
        if len(missing) == len(clips):
            example = next(iter(first.contents))
            raise GaitpipeError(
                f"{first.name} has none of the clips. "
                f"It names them like {example.relative}, not {clips[0].relative}.",
                "bad_results",
            )
        message = (
            f"{first.name} lacks {len(missing):,} of the clips, such as {missing[0].path}. "
            "They count as clips without a walk."
        )
        return [Reason("missing_clips", message)]


class Labelled(NamedTuple):
    label: str
    """Empty if the user gave none."""
    value: Any


def labelled(given: Any) -> list[Labelled]:
    """Read one or several values, some as `LABEL=VALUE`, or a mapping from labels to values."""
    if isinstance(given, Mapping) and not is_results(given):
        return [Labelled(str(label), value) for label, value in given.items()]
    values = [given] if _is_one_value(given) else given
    return [_split_label(value) for value in values]


def compared_methods(
    methods: Any, parameters: Mapping[str, object], results: Sequence[Results]
) -> list[ComparedMethod]:
    """Return each of the user's methods with each setting of its parameters.

    Args:
        results: The features or scores that stand in for the walks, if any do.
    """
    chosen: list[ComparedMethod] = []
    for label, method in labelled(methods):
        chosen += _resolved(label, method, results)
    runnable = [each.method for each in chosen if isinstance(each.method, Method)]
    if not chosen or (parameters and not runnable):
        raise GaitpipeError("Name at least one method that can be run.", "no_such_method")

    compared: list[ComparedMethod] = []
    for choice in chosen:
        if isinstance(choice.method, Method):
            settings = sweep(choice.method, parameters, runnable)
            variants = [replace(choice, method=setting) for setting in settings]
        else:
            variants = [choice]
        for variant in variants:
            if variant not in compared:
                compared.append(variant)
    _label_uniquely(compared)
    return compared


def _label_uniquely(compared: Sequence[ComparedMethod]) -> None:
    """Add the parameters to a label that is missing or shared, and then a number if need be."""
    given_labels = Counter(each.label for each in compared)
    uses: Counter[str] = Counter()
    for each in compared:
        if not each.label or given_labels[each.label] > 1:
            each.label = with_parameters(each.label or each.method.name, each.method.parameters)
        uses[each.label] += 1
        if uses[each.label] > 1:
            each.label += f" ({uses[each.label]})"


def _split_label(value: Any) -> Labelled:
    # A file's name may hold an equals sign too.
    if isinstance(value, str) and not os.path.lexists(value):
        found = _LABELLED.fullmatch(value)
        if found:
            return Labelled(found["label"].strip(), found["value"].strip())
    return Labelled("", value)


def _is_one_value(given: Any) -> bool:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return True
    # A scikit-learn pipeline is one recognizer, although it can be iterated over.
    return hasattr(given, "fit") or _is_template_and_recognizer(given)


def _is_template_and_recognizer(given: Any) -> bool:
    """Whether a tuple is the two halves of one method, and not two methods."""
    if not _is_pair(given):
        return False
    first, second = given
    if hasattr(first, "fit"):
        return False
    is_template = first in named("template") if isinstance(first, str) else callable(first)
    return is_template or (isinstance(second, str) and second in named("recognizer"))


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple) and len(given) == 2


def _resolved(label: str, method: Any, results: Sequence[Results]) -> list[ComparedMethod]:
    """Return what one of the user's methods stands for. `papers` and `all` stand for several."""
    if isinstance(method, str):
        found = _FILE_AND_RECOGNIZER.fullmatch(method)
        if found:
            method = found.groups()
    source, recognizer = method if _is_pair(method) else (method, AUTO)

    if is_results(source):
        # The method brings its own features or scores.
        own = read_results(source)
        return [ComparedMethod(label, _method_on([own], recognizer, Path(own.name).name), [own])]
    if results:
        name = results[0].template or Path(results[0].name).name
        return [ComparedMethod(label, _method_on(results, method, name), results)]
    return [ComparedMethod(label, each) for each in expanded(method)]


def _method_on(results: Sequence[Results], recognizer: Any, name: str) -> Method | ScoreMatrix:
    """Return the method that gives `results` to a recognizer. `auto` is the one that suits them."""
    first = results[0]
    if isinstance(first, ScoreMatrix) and recognizer == AUTO and len(results) == 1:
        return first
    if any(isinstance(each, ScoreMatrix) for each in results):
        message = "A matrix of scores goes with no recognizer or other file."
        raise GaitpipeError(message, "no_such_method")

    if isinstance(recognizer, str):
        # The features' own template may be named too, as in `ellipses+nn`.
        template_name, _, _ = first.template.partition(" ")
        recognizer = recognizer.removeprefix(f"{template_name}+")
    if isinstance(recognizer, Method) or _WHOLE_METHODS.match(str(recognizer)):
        message = f"{first.name} holds only features. Name only a recognizer, such as nn."
        raise GaitpipeError(message, "no_such_method")
    if recognizer == AUTO and first.template != AUTO:
        recognizer = "nn"

    # The template is only a name, since its samples are made already.
    method = resolve_method((Part(name, lambda walk: None), recognizer))
    return replace(method, name=name) if recognizer == AUTO else method
