"""What is compared: methods that run here, features made elsewhere with a recognizer, and ready scores."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from ..inputs import Clip
from ..methods import AUTO, Method, resolve_method
from ..methods.parameters import with_parameters
from ..methods.registry import Part, recognizers, templates
from ..methods.selection import expanded, sweep
from ..models.recognizer import Array
from ..stages.reason import Reason
from .outside import FeatureTable, Results, ScoreMatrix, is_results, read_results
from .protocol import Span

_LABELLED = re.compile(r"([^=/\\*?\[]+)=(.+)")
_FILE_AND_RECOGNIZER = re.compile(r"(.+?\.(?:npz|csv))\+(.+)", re.IGNORECASE)
_WHOLE_METHODS = re.compile(r"papers$|all$|[\w-]+\+")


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

    def samples(self, clip: Clip) -> list[tuple[Span, Array]]:
        """Those of each of a clip's walks, from its `results`."""
        tables = [each for each in self.results if clip in each.contents] or self.results
        return tables[0].walks(clip) if isinstance(tables[0], FeatureTable) else []

    def gaps(self, clips: Sequence[Clip]) -> Iterator[Reason]:
        """Warn of the clips that its `results` say nothing of. Two that would share samples are refused."""
        results = self.results
        if len(results) == 1 and isinstance(results[0], FeatureTable):
            results[0].check_apart(clips)
        missing = [clip for clip in clips if results and not any(each.find(clip) for each in results)]
        if missing and len(missing) == len(clips):
            names = f"It names them like {next(iter(results[0].contents)).relative}, not {clips[0].relative}."
            raise GaitpipeError(f"{results[0].name} has none of the clips. {names}", "bad_results")
        if missing:
            message = f"{results[0].name} lacks {len(missing):,} of the clips, such as {missing[0].path}"
            yield Reason("missing_clips", f"{message}. They count as clips without a walk.")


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
    match given:
        case tuple([first, second]) if not hasattr(first, "fit"):
            is_template = first in templates() if isinstance(first, str) else callable(first)
            return is_template or (isinstance(second, str) and second in recognizers())
    return False


def _resolved(method: Any, given: Sequence[Results]) -> Sequence[Method | ScoreMatrix]:
    if isinstance(method, str) and (found := _FILE_AND_RECOGNIZER.fullmatch(method)):
        method = found.groups()
    source, recognizer = method if isinstance(method, tuple) and len(method) == 2 else (method, AUTO)
    if is_results(source):
        results = read_results(source)
        return [_on([results], recognizer, Path(results.name).name)]
    if given:
        return [_on(given, method, given[0].template or Path(given[0].name).name)]
    return expanded(method)


def _on(results: Sequence[Results], recognizer: Any, name: str) -> Method | ScoreMatrix:
    """The method that gives `results` to a recognizer. `auto` stands for the one that suits them."""
    first = results[0]
    if isinstance(first, ScoreMatrix) and recognizer == AUTO and len(results) == 1:
        return first
    if any(isinstance(each, ScoreMatrix) for each in results):
        raise GaitpipeError("A matrix of scores goes with no recognizer or other file.", "no_such_method")
    if isinstance(recognizer, str):
        recognizer = recognizer.removeprefix(f"{first.template.partition(' ')[0]}+")
    if isinstance(recognizer, Method) or _WHOLE_METHODS.match(str(recognizer)):
        raise GaitpipeError(
            f"{first.name} holds only features. Name only a recognizer, such as nn.", "no_such_method"
        )
    if recognizer == AUTO and first.template != AUTO:
        recognizer = "nn"
    method = resolve_method((Part(name, _Made(results)), recognizer))
    return replace(method, name=name) if recognizer == AUTO else method
