"""What the user decides about the walks that were found: whose they are, and which belong together."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import GaitpipeError
from ..gallery import AlreadyEnrolledError, normalise_name
from ..identification.outliers import outliers
from ..stages.reason import Reason
from .findings import FoundWalk
from .jobs import Job
from .service import Service


def enrol(service: Service, walks: Sequence[FoundWalk], name: str, *, agreed: bool) -> None:
    """Enrol walks as one person's. A single walk is taken on trust; of several, odd ones are left out."""
    name = normalise_name(name)
    service.check_consent([name], agreed=agreed)
    with service.gallery() as gallery:
        doubts = outliers(gallery, name, [found.walk for found in walks]) if len(walks) > 1 else [None]
    with service.changing() as gallery:
        for found, doubt in zip(walks, doubts, strict=True):
            if doubt:
                found.meant_for, found.left_out = name, doubt
                continue
            try:
                added = gallery.add(name, replace(found.walk, accompanied=False), camera=found.camera)
            except AlreadyEnrolledError as error:
                if len(walks) == 1:
                    raise
                found.meant_for, found.left_out = name, Reason(error.code, str(error))
            else:
                found.note_entry(gallery.entries(name), added=[added])
                found.stop_keeping()


def undo(service: Service, walks: Sequence[FoundWalk]) -> None:
    """Take back the enrolments that were made from these walks."""
    with service.changing(undoing=True) as gallery:
        enrolled = service.directory().entries
        for found in walks:
            if found.was_added and found.walk_id in enrolled:
                found.keep_again()
                gallery.remove_walk(found.walk_id)
                found.walk_id = found.meant_for = found.left_out = None


def regroup(service: Service, walks: Sequence[FoundWalk], group: int | None) -> None:
    """Put walks into one of their job's groups, or with None into a new one."""
    groups = {found.group for found in _job_of(service, walks).walks if found.group is not None}
    if group is None:
        group = max(groups, default=0) + 1
    for found in walks:
        found.group = group


def discard(service: Service, walks: Sequence[FoundWalk]) -> None:
    """Forget walks, with their pictures and kept files. The gallery stays as it is."""
    for clip in _job_of(service, walks).clips:
        clip.walks = [found for found in clip.walks if found not in walks]
    for found in walks:
        found.delete_files()


def _job_of(service: Service, walks: Sequence[FoundWalk]) -> Job:
    for job in service.jobs:
        if not job.is_busy and set(walks) <= set(job.walks):
            return job
    raise GaitpipeError("The walks must all be of one job, which has finished.", "not_one_job")
