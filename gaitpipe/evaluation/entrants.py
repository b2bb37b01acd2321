"""What is compared: methods that run here, features made elsewhere with a recognizer, and ready scores."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import GaitpipeError
from ..methods import AUTO, Method, resolve_method
from ..methods.parameters import with_parameters
from ..methods.registry import Part, templates
from ..methods.selection import expanded, sweep
from .outside import FeatureTable, Results, ScoreMatrix, is_results, read_results

_LABELLED = re.compile(r"([^=/\\*?\[]+)=(.+)")
_FILE_AND_RECOGNIZER = re.compile(r"(.+?\.(?:npz|csv))\+(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Entrant:
    label: str
    method: Method | ScoreMatrix

    @property
    def parameters(self) -> Mapping[str, object]:
        return self.method.parameters if isinstance(self.method, Method) else {}

    @property
    def results(self) -> Sequence[Results]:
        """What it takes in place of walks."""
        if isinstance(self.method, ScoreMatrix):
            return [self.method]
        template = self.method.parts["template"].target
        return template.tables if isinstance(template, _Made) else []


class _Made:
    """Stands in for a template whose samples were made elsewhere."""

    def __init__(self, tables: Sequence[Results]) -> None:
        self.tables = tables

    def __call__(self, walk: object) -> None:
        raise ValueError("its samples are in a file")


def labelled(given: Any) -> list[tuple[str | None, Any]]:
    """Read one or several things, some as `LABEL=THING`, or a mapping from labels to things."""
    if isinstance(given, Mapping) and not is_results(given):
        return [(str(label), each) for label, each in given.items()]
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable) or hasattr(given, "fit")
    pairs: list[tuple[str | None, Any]] = []
    for each in [given] if is_one or _is_pair(given) else given:
        found = isinstance(each, str) and not os.path.lexists(each) and _LABELLED.fullmatch(each)
        pairs.append((found[1].strip(), found[2].strip()) if found else (None, each))
    return pairs


def entrants(
    methods: Any, parameters: Mapping[str, object] | None, given: Sequence[Results]
) -> list[Entrant]:
    """Return an entrant for each method and setting. `given` is what stands in for the walks, if anything."""
    chosen = [(label, method) for label, each in labelled(methods) for method in _resolved(each, given)]
    runnable = [method for _, method in chosen if isinstance(method, Method)]
    if not chosen or (parameters and not runnable):
        raise GaitpipeError("Name at least one method that can be run.", "no_such_method")
    settings = iter(sweep(runnable, parameters))
    found: list[tuple[str | None, Method | ScoreMatrix]] = []
    for label, method in chosen:
        own = next(settings) if isinstance(method, Method) else [method]
        found += (pair for each in own if (pair := (label, each)) not in found)

    uses, numbers, result = Counter(label for label, _ in found), Counter[str](), []
    for label, method in found:
        entrant = Entrant(label or method.name, method)
        text = label if label and uses[label] == 1 else with_parameters(entrant.label, entrant.parameters)
        numbers[text] += 1
        result.append(replace(entrant, label=text + f" ({numbers[text]})" * (numbers[text] > 1)))
    return result


def _is_pair(given: Any) -> bool:
    """Whether a tuple is one method's template and recognizer, and not two methods."""
    if not (isinstance(given, tuple) and len(given) == 2):
        return False
    first, second = given
    is_template = (
        first in templates() if isinstance(first, str) else callable(first) and not hasattr(first, "fit")
    )
    return is_template and (
        hasattr(second, "fit") or (isinstance(second, str) and "+" not in second and second != AUTO)
    )


def _resolved(method: Any, given: Sequence[Results]) -> Sequence[Method | ScoreMatrix]:
    if isinstance(method, str) and (found := _FILE_AND_RECOGNIZER.fullmatch(method)):
        method = found.groups()
    if isinstance(method, tuple) and len(method) == 2 and is_results(method[0]):
        return [_on([read_results(method[0])], method[1])]
    if is_results(method):
        return [_on([read_results(method)], AUTO)]
    return [_on(given, method)] if given else expanded(method)


def _on(results: Sequence[Results], recognizer: Any) -> Method | ScoreMatrix:
    """The method that gives `results` to a recognizer. `auto` stands for the usual one."""
    first = results[0]
    if isinstance(first, ScoreMatrix) and recognizer == AUTO and len(results) == 1:
        return first
    if not (isinstance(first, FeatureTable) and all(isinstance(each, FeatureTable) for each in results)):
        raise GaitpipeError(
            "A matrix of scores goes with no recognizer, and no other file.", "no_such_method"
        )
    name = first.template or os.path.basename(first.name)  # noqa: PTH119
    if isinstance(recognizer, str):
        recognizer = recognizer.removeprefix(f"{name.partition(' ')[0]}+")
        recognizer = "nn" if recognizer == AUTO != name else recognizer
    if isinstance(recognizer, Method) or (
        isinstance(recognizer, str) and re.match(r"papers$|all$|[\w-]+\+", recognizer)
    ):
        raise GaitpipeError(
            f"{first.name} holds features, and no walks. Name only a recognizer, such as nn.",
            "no_such_method",
        )
    method = resolve_method((Part(name, _Made(results)), recognizer))
    return replace(method, name=AUTO) if method.name == f"{AUTO}+{AUTO}" else method
