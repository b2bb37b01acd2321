"""The commands that enrol people and recognise them: `enroll`, `identify` and `verify`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from ..progress import Notice
from . import options, terminal

if TYPE_CHECKING:
    from ..batch import Runner
    from ..identification import Candidate, Result

_COLUMNS = (
    *("Clip", "Seconds", "Decision", "Who", "Reason"),
    *("Threshold", "Scores", "Network's check", "Evidence"),
)
_THRESHOLD = (
    "Name whoever's score reaches X, with no check by the gait network. "
    "`evaluate` gives a method's X for a false match rate."
)


def enroll(
    inputs: options.Inputs,
    gallery: options.GalleryFile,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The walker in all of the clips.")
    ] = None,
    name_from: options.NameFrom = None,
    walk: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Enrol only this walk of the one clip, even if doubted."),
    ] = None,
    camera: options.Camera = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Add people's walks to a gallery, creating it if need be.

    Without --name or --name-from, each first-level folder of an input is a person. Enrol only people
    who have agreed to it.
    """
    from ..usecases.enroll import enroll

    work = enroll(inputs, gallery, runner, name=name, name_from=name_from, walk=walk, camera=camera)
    added = refused = left_out = 0
    with terminal.Listing(
        "Clip", "Name", "Added", "Already there", "Refused", style=style
    ) as listing:
        for done in terminal.results(work):
            reason = listing.footnote(done.reason)
            listing.add(
                done.record(),
                done.source,
                done.name,
                done.added,
                done.already_there or None,
                reason,
            )
            added += done.added
            refused += done.reason is not None
            left_out += len(done.left_out)
    summary = f"Added {terminal.count(added, 'walk')} to {gallery}."
    if refused:
        summary += f" Refused {terminal.count(refused, 'clip')}."
    if left_out:
        summary += f" Left out {terminal.count(left_out, 'walk')}; --walk N enrols one regardless."
    terminal.note(summary)
    raise Exit(1 if refused else 0)


def identify(
    ask: Callable[..., None],
    top: options.Top = 3,
    closed_set: Annotated[
        bool,
        Option("--closed-set", help="Every walker is enrolled: always give the likeliest name."),
    ] = False,
) -> None:
    """Name each walker, or say that they are unknown."""
    ask(top=top, closed_set=closed_set)


def verify(
    name: Annotated[str, Option("--name", metavar="NAME", help="Who the walker is said to be.")],
    ask: Callable[..., None],
) -> None:
    """Say whether each walker is one enrolled person.

    The answer is each walk's decision. The exit status tells only whether every input gave a walk.
    """
    ask(name=name)


def _asker(
    inputs: options.Inputs,
    gallery: options.GalleryFileOrFolder,
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    threshold: Annotated[float | None, Option(metavar="X", help=_THRESHOLD)] = None,
    same_person: Annotated[
        bool,
        Option(
            "--same-person", help="All the walks are one person's: give one answer for them all."
        ),
    ] = False,
    report: options.Report = None,
    scenes: options.Scenes = False,
    annotate: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write a copy of each video with outlines and names."),
    ] = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> Callable[..., None]:
    """The options that both commands have, as a function that takes the rest of the `Question`."""
    from ..methods import resolve_method
    from ..usecases.identify import Question, identify

    def ask(**rest: Any) -> None:
        chosen, failed = resolve_method(method, options.parse_parameters(parameters)), False
        question = Question(chosen, false_match_rate, same_person, threshold=threshold, **rest)
        work = identify(
            inputs, gallery, runner, question, report=report, scenes=scenes, annotate=annotate
        )
        with terminal.Listing(*_COLUMNS, style=style) as listing:
            for item in work:
                if isinstance(item, Notice):
                    terminal.show(item)
                    failed |= item.code == "annotation_failed"
                else:
                    _list(listing, item.result)
                    failed |= item.walk is None
        raise Exit(1 if failed else 0)

    return ask


options.GROUPS["ask"] = _asker


def _list(listing: terminal.Listing, result: "Result") -> None:
    """A result is one record. In the table, each further walk that was pooled has a row too."""
    has_more_than_gait = result.evidence not in ((), ("gait",))
    listing.add(
        result.record(),
        result.source,
        terminal.span(result.start, result.end),
        result.decision,
        result.likeliest,
        listing.footnote(result.reason),
        None if result.threshold is None else f"{result.threshold:.2f}",
        _scores(result.candidates),
        _check(result),
        ", ".join(result.evidence) if has_more_than_gait else None,
    )
    others = list(result.pooled)
    if others:
        others.remove(next(walk for walk in others if walk.counted))
    for walk in others:
        role = "pooled" if walk.counted else "left out"
        note = None if walk.counted else "a copy, or too poor"
        listing.add_row(walk.source, terminal.span(walk.start, walk.end), role, note)


def _scores(candidates: Sequence["Candidate"]) -> str:
    """The first candidate's chance has a column of its own."""
    scores = []
    for rank, each in enumerate(candidates):
        odds = f" ({each.odds})" if rank and each.is_possible else ""
        scores.append(f"{each.subject} {each.score:.2f}{odds}")
    return ", ".join(scores)


def _check(result: "Result") -> str | None:
    if result.network_score is None:
        return None
    outcome = "refused" if result.reason else "passed"
    return f"{outcome}: {result.network_score:.2f}, needs {result.network_threshold:.2f}"
