"""The commands that enrol people and recognise them: `enroll`, `identify` and `verify`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..progress import Notice
from . import options, terminal
from .option_groups import option_group

if TYPE_CHECKING:
    from ..batch import Runner
    from ..identification import Candidate, Result

_ENROLMENT_COLUMNS = ("Clip", "Name", "Added", "Already there", "Refused")
_RESULT_COLUMNS = (
    "Clip",
    "Seconds",
    "Decision",
    "Who",
    "Reason",
    "Threshold",
    "Scores",
    "Network's check",
    "Evidence",
)

_WalkersName = Annotated[
    str | None, Option("--name", metavar="NAME", help="The walker in all of the clips.")
]
_OnlyWalk = Annotated[
    int | None,
    Option(metavar="N", min=1, help="Enrol only this walk of the one clip, even if doubted."),
]
_Camera = Annotated[
    str | None,
    Option("--camera", metavar="NAME", help="The camera that filmed the clips, to note."),
]


def enroll(
    inputs: options.Inputs,
    gallery: options.GalleryFile,
    name: _WalkersName = None,
    name_from: options.NameFrom = None,
    walk: _OnlyWalk = None,
    camera: _Camera = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> None:
    """Add people's walks to a gallery, creating it if need be.

    Without --name or --name-from, each first-level folder of an input is a person. Enrol only
    people who have agreed to it.
    """
    from ..usecases.enroll import enroll

    work = enroll(inputs, gallery, runner, name=name, name_from=name_from, walk=walk, camera=camera)
    added = refused = left_out = 0
    with terminal.Listing(*_ENROLMENT_COLUMNS, style=style) as listing:
        for enrolment in terminal.results(work):
            listing.add(
                enrolment.record(),
                enrolment.source,
                enrolment.name,
                enrolment.added,
                enrolment.already_there or None,
                listing.footnote(enrolment.reason),
            )
            added += enrolment.added
            left_out += len(enrolment.left_out)
            if enrolment.reason is not None:
                refused += 1

    summary = f"Added {terminal.count(added, 'walk')} to {gallery}."
    if refused:
        summary += f" Refused {terminal.count(refused, 'clip')}."
    if left_out:
        summary += f" Left out {terminal.count(left_out, 'walk')}; --walk N enrols one regardless."
    terminal.note(summary)
    terminal.finish(failed=refused > 0)


_ClosedSet = Annotated[
    bool, Option("--closed-set", help="Every walker is enrolled: always give the likeliest name.")
]


def identify(
    ask: Callable[..., None], top: options.Top = 3, closed_set: _ClosedSet = False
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


_Threshold = Annotated[
    float | None,
    Option(
        metavar="X",
        help="Name whoever's score reaches X, with no check by the gait network. "
        "`evaluate` gives a method's X for a false match rate.",
    ),
]
_SamePerson = Annotated[
    bool,
    Option("--same-person", help="All the walks are one person's: give one answer for them all."),
]
_Annotate = Annotated[
    Path | None, Option(metavar="DIR", help="Write a copy of each video with outlines and names.")
]


@option_group("ask")
def _asker(
    inputs: options.Inputs,
    gallery: options.GalleryFileOrFolder,
    method: options.MethodName = options.DEFAULT_METHOD,
    parameters: options.Parameters = None,
    false_match_rate: options.FalseMatchRate = options.DEFAULT_FALSE_MATCH_RATE,
    threshold: _Threshold = None,
    same_person: _SamePerson = False,
    report: options.Report = None,
    scenes: options.Scenes = False,
    annotate: _Annotate = None,
    *,
    runner: "Runner",
    style: terminal.Style,
) -> Callable[..., None]:
    """Take the options that `identify` and `verify` share, and return what does their work.

    That function takes the remaining fields of the `Question`.
    """
    from ..methods import resolve_method
    from ..usecases.identify import Question, identify

    def ask(**remaining_fields: Any) -> None:
        question = Question(
            method=resolve_method(method, options.parse_parameters(parameters)),
            false_match_rate=false_match_rate,
            same_person=same_person,
            threshold=threshold,
            **remaining_fields,
        )
        work = identify(
            inputs, gallery, runner, question, report=report, scenes=scenes, annotate=annotate
        )
        failed = False
        with terminal.Listing(*_RESULT_COLUMNS, style=style) as listing:
            for item in work:
                if isinstance(item, Notice):
                    terminal.show(item)
                    failed = failed or item.code == "annotation_failed"
                else:
                    _list_result(listing, item.result)
                    failed = failed or item.walk is None
        terminal.finish(failed=failed)

    return ask


def _list_result(listing: terminal.Listing, result: "Result") -> None:
    """A result is one record. In the table, each further walk that was pooled has a row too."""
    has_more_than_gait = any(kind != "gait" for kind in result.evidence)
    listing.add(
        result.record(),
        result.source,
        terminal.span(result.start, result.end),
        result.decision,
        result.likeliest,
        listing.footnote(result.reason),
        None if result.threshold is None else f"{result.threshold:.2f}",
        _scores_cell(result.candidates),
        _network_check_cell(result),
        ", ".join(result.evidence) if has_more_than_gait else None,
    )
    if not result.pooled:
        return

    # The row above is that of the first walk that counted.
    others = list(result.pooled)
    others.remove(next(walk for walk in others if walk.counted))
    for walk in others:
        seconds = terminal.span(walk.start, walk.end)
        if walk.counted:
            listing.add_row(walk.source, seconds, "pooled")
        else:
            listing.add_row(walk.source, seconds, "left out", "a copy, or too poor")


def _scores_cell(candidates: Sequence["Candidate"]) -> str:
    parts = []
    for rank, candidate in enumerate(candidates, start=1):
        text = f"{candidate.subject} {candidate.score:.2f}"
        # The first candidate's chance has a column of its own.
        if rank > 1 and candidate.is_possible:
            text += f" ({candidate.odds})"
        parts.append(text)
    return ", ".join(parts)


def _network_check_cell(result: "Result") -> str | None:
    if result.network_score is None:
        return None
    outcome = "refused" if result.reason else "passed"
    return f"{outcome}: {result.network_score:.2f}, needs {result.network_threshold:.2f}"
