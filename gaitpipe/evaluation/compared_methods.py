"""What is compared: methods that run here, features made elsewhere with a recognizer, and ready scores."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from ..inputs import Clip
from ..methods import AUTO, Method, resolve_method
from ..methods.parameters import with_parameters
from ..methods.registry import Part, named
from ..methods.selection import expanded, sweep
from ..stages.reason import Reason
from .external.results import FeatureTable, Results, ScoreMatrix, is_results, read_results

_LABELLED = re.compile(r"([^=/\\*?\[]+)=(.+)")
_FILE_AND_RECOGNIZER = re.compile(r"(.+?\.(?:npz|csv))\+(.+)", re.IGNORECASE)
_WHOLE_METHODS = re.compile(r"papers$|all$|[\w-]+\+")


@dataclass
class Entrant:
    label: str
    method: Method | ScoreMatrix
    results: Sequence[Results] = field(default=(), compare=False)
    """What it takes in place of walks."""

    def gaps(self, clips: Sequence[Clip]) -> Iterator[Reason]:
        """Warn of the clips that its `results` say nothing of. Two that would share samples are refused."""
        results = self.results
        if len(results) == 1 and isinstance(results[0], FeatureTable):
            results[0].check_apart(clips)
        missing = [
            clip for clip in clips if results and not any(each.find(clip) for each in results)
        ]
        if missing and len(missing) == len(clips):
            names = f"It names them like {next(iter(results[0].contents)).relative}, not {clips[0].relative}."
            raise GaitpipeError(f"{results[0].name} has none of the clips. {names}", "bad_results")
        if missing:
            message = (
                f"{results[0].name} lacks {len(missing):,} of the clips, such as {missing[0].path}"
            )
            yield Reason("missing_clips", f"{message}. They count as clips without a walk.")


def labelled(given: Any) -> list[tuple[str, Any]]:
    """Read one or several things, some as `LABEL=THING`, or a mapping from labels to things."""
    if isinstance(given, Mapping) and not is_results(given):
        return [(str(label), each) for label, each in given.items()]
    is_one = (
        isinstance(given, str | Mapping) or not isinstance(given, Iterable) or hasattr(given, "fit")
    )
    pairs = []
    for each in [given] if is_one or _is_pair(given) else given:
        found = isinstance(each, str) and not os.path.lexists(each) and _LABELLED.fullmatch(each)
        pairs.append((found[1].strip(), found[2].strip()) if found else ("", each))
    return pairs


def entrants(
    methods: Any, parameters: Mapping[str, object], given: Sequence[Results]
) -> list[Entrant]:
    """Return an entrant for each method and setting. `given` is what stands in for the walks, if anything."""
    chosen = [
        each for label, method in labelled(methods) for each in _resolved(label, method, given)
    ]
    runnable = [each.method for each in chosen if isinstance(each.method, Method)]
    if not chosen or (parameters and not runnable):
        raise GaitpipeError("Name at least one method that can be run.", "no_such_method")
    found: list[Entrant] = []
    for each in chosen:
        method = each.method
        settings = sweep(method, parameters, runnable) if isinstance(method, Method) else [method]
        found += (
            one for setting in settings if (one := replace(each, method=setting)) not in found
        )

    uses, numbers = Counter(each.label for each in found), Counter[str]()
    for each in found:
        if not each.label or uses[each.label] > 1:
            each.label = with_parameters(each.label or each.method.name, each.method.parameters)
        numbers[each.label] += 1
        each.label += f" ({numbers[each.label]})" * (numbers[each.label] > 1)
    return found


def _is_pair(given: Any) -> bool:
    """Whether a tuple is one method's template and recognizer, and not two methods."""
    match given:
        case tuple([first, second]) if not hasattr(first, "fit"):
            is_template = first in named("template") if isinstance(first, str) else callable(first)
            return is_template or (isinstance(second, str) and second in named("recognizer"))
    return False


def _resolved(label: str, method: Any, given: Sequence[Results]) -> list[Entrant]:
    if isinstance(method, str) and (found := _FILE_AND_RECOGNIZER.fullmatch(method)):
        method = found.groups()
    source, recognizer = (
        method if isinstance(method, tuple) and len(method) == 2 else (method, AUTO)
    )
    if is_results(source):
        own = [read_results(source)]
        return [Entrant(label, _on(own, recognizer, Path(own[0].name).name), own)]
    if given:
        return [
            Entrant(label, _on(given, method, given[0].template or Path(given[0].name).name), given)
        ]
    return [Entrant(label, each) for each in expanded(method)]


def _on(results: Sequence[Results], recognizer: Any, name: str) -> Method | ScoreMatrix:
    """The method that gives `results` to a recognizer. `auto` stands for the one that suits them."""
    first = results[0]
    if isinstance(first, ScoreMatrix) and recognizer == AUTO and len(results) == 1:
        return first
    if any(isinstance(each, ScoreMatrix) for each in results):
        raise GaitpipeError(
            "A matrix of scores goes with no recognizer or other file.", "no_such_method"
        )
    if isinstance(recognizer, str):
        recognizer = recognizer.removeprefix(f"{first.template.partition(' ')[0]}+")
    if isinstance(recognizer, Method) or _WHOLE_METHODS.match(str(recognizer)):
        message = f"{first.name} holds only features. Name only a recognizer, such as nn."
        raise GaitpipeError(message, "no_such_method")
    if recognizer == AUTO and first.template != AUTO:
        recognizer = "nn"
    # The template is only a name, since its samples are made already.
    method = resolve_method((Part(name, lambda walk: None), recognizer))
    return replace(method, name=name) if recognizer == AUTO else method
