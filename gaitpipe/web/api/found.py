"""Say whose the walks are that jobs have found: enrol, group or discard them."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Depends

from ...enrolment.earlier import EarlierWalks
from ...enrolment.teaching import enrol_chosen
from ...errors import GaitpipeError
from ...gallery import normalise_name
from ...stages.reason import Reason
from ..job_results import FoundWalk
from ..jobs import Job
from ..records import FoundRecord
from ..staleness import Touched
from .common import Acting, Agreed, App, Text, Texts

router = APIRouter(tags=["jobs"])


def _chosen(walks: Texts, service: App) -> dict[FoundWalk, Job]:
    chosen = {}
    for found_id in walks:
        job, found = service.found(found_id)
        chosen[found] = job
    return chosen


Chosen = Annotated[dict[FoundWalk, Job], Depends(_chosen)]
"""The walks whose ids a request gives, each with its job."""


@router.post("/found/enrol")
def enrol_walks(
    walks: Chosen, name: Text, service: App, action: Acting, agreed: Agreed = False
) -> list[FoundRecord]:
    """Enrol walks as one person's. Of several, odd ones are left out.

    A new person must have `agreed`.
    """
    with action.on(Touched(found=walks, named=name), agreed=agreed) as gallery:
        chosen = [found.walk for found in walks]
        unlike = EarlierWalks(gallery).unlike(gallery.person(name), chosen).walks
        outcomes = enrol_chosen(gallery, name, chosen)
        person = gallery.person(name)
        for found, outcome in zip(walks, outcomes, strict=True):
            if isinstance(outcome, Reason):
                found.meant_for = normalise_name(name)
                found.left_out = outcome
            elif outcome and person:
                found.left_out = None
                found.added_to = person.id
                found.added_ids = (outcome,)
                found.unlike_ids = (outcome,) if found.walk in unlike else ()

    snapshot = service.snapshot
    return [
        found.record(snapshot, partial(job.current_name, people=snapshot))
        for found, job in walks.items()
    ]


@router.post("/found/undo", status_code=204)
def undo_enrolment(walks: Chosen, service: App, action: Acting) -> None:
    """Take back the enrolments that were made from these walks, unless they were moved."""
    with action.on(Touched(found=walks)) as gallery:
        undoable = [found.entry for found in walks if found.can_undo(service.snapshot)]
        gallery.withdraw([entry.id for entry in undoable if entry])


@router.post("/found/group", status_code=204)
def group_walks(
    walks: Chosen, service: App, action: Acting, group: Annotated[int | None, Body(ge=1)] = None
) -> None:
    """Put walks into a group. Without `group` they make a new one."""
    job = _finished_job(walks)
    with service.changing() as gallery:
        all_walks = job.results.walks
        if group is None:
            last_group = max(found.group or 0 for found in all_walks)
            group = last_group + 1
        members = [found for found in all_walks if found.group == group]
        action.check(gallery, Touched(found=[*walks, *members]))
        _check_one_person(walks, members)

        # A name that was refused for a group may be right once its walks have changed.
        changed_groups = {found.group for found in walks if found.group} | {group}
        for found in all_walks:
            if found in walks or found.group in changed_groups:
                found.left_out = None
        for found in walks:
            found.group = group


@router.post("/found/discard", status_code=204)
def discard_walks(walks: Chosen, service: App, action: Acting) -> None:
    """Forget walks, and take back the enrolments that were made from them."""
    job = _finished_job(walks)
    undo_enrolment(walks, service, action)
    job.results.forget_walks(walks)


def _check_one_person(walks: Iterable[FoundWalk], members: Iterable[FoundWalk]) -> None:
    """Refuse to put walks into a group that is enrolled as somebody else.

    Joining groups changes nothing in the gallery, so it must not seem to make two people one.
    """
    group_names = {found.entry.name for found in members if found.entry}
    other_names = {found.entry.name for found in walks if found.entry} - group_names
    if group_names and other_names:
        name = min(other_names)
        raise GaitpipeError(
            f"These walks are enrolled as {name}, and that group's as {min(group_names)}. "
            f"If they are one person, merge the two on the page of {name}. "
            "If one name is wrong, undo it first.",
            "enrolled_as_another",
        )


def _finished_job(walks: Chosen) -> Job:
    jobs = set(walks.values())
    if len(jobs) > 1 or any(job.is_busy for job in jobs):
        raise GaitpipeError("The walks must all be of one job, which has finished.", "not_one_job")
    return jobs.pop()
