"""The gallery's people and their walks.

Names travel in request bodies. In a path they would stay in the browser's history, and some names
can't be part of a path at all.
"""

from fastapi import APIRouter

from ...errors import GaitpipeError
from ...identification.gallery_check import check_gallery
from .. import wording
from ..records import CheckRecord, PersonRecord, RevisionRecord, WalkRecord
from ..staleness import Touched, mark_of_walk
from .common import Acting, Agreed, App, Text, Texts

router = APIRouter(tags=["people"])


@router.get("/revision")
def revision(service: App) -> RevisionRecord:
    """Tokens that tell whether anything has changed."""
    with service.gallery() as gallery:
        return RevisionRecord(
            identity=gallery.identity, revision=gallery.revision, log=gallery.log_revision
        )


@router.get("/people")
def list_people(service: App) -> list[PersonRecord]:
    """Everyone who is enrolled, with their walks."""
    snapshot = service.catch_up()
    people = []
    for name, entries in snapshot.people.items():
        walks = [WalkRecord.of(entry, mark=mark_of_walk(entry)) for entry in entries]
        mark = snapshot.mark(name)
        people.append(PersonRecord(id=snapshot.id_of(name), name=name, walks=walks, mark=mark))
    return people


@router.get("/people/check")
def check_people(service: App) -> list[CheckRecord]:
    """How well each person is told from the others."""
    with service.gallery() as gallery:
        return [
            CheckRecord.of(report, advice=wording.advice(report))
            for report in check_gallery(gallery)
        ]


@router.post("/people/rename", status_code=204)
def rename_person(name: Text, new_name: Text, action: Acting) -> None:
    """Rename a person. A name that is taken is refused."""
    with action.on(Touched(people=[name])) as gallery:
        gallery.rename(name, new_name)


@router.post("/people/merge", status_code=204)
def merge_people(name: Text, into: Text, action: Acting) -> None:
    """Give all of one person's walks to another."""
    with action.on(Touched(people=[name], named=into)) as gallery:
        gallery.merge(name, into)


@router.post("/people/erase", status_code=204)
def erase_people(names: Texts, action: Acting) -> None:
    """Erase people, with their events, their kept walks and whatever the jobs hold of them."""
    with action.on(Touched(people=names)) as gallery:
        people = set()
        for name in names:
            person = gallery.person(name)
            if not person:
                raise GaitpipeError(f"Nobody called {name!r} is enrolled.", "no_such_person")
            people.add(person)
        for person in people:
            gallery.remove(person)


@router.post("/walks/{walk_id}/move", status_code=204)
def move_walk(walk_id: int, name: Text, action: Acting, agreed: Agreed = False) -> None:
    """Give a walk to another person. A new person must have `agreed`."""
    with action.on(Touched(walk=walk_id, named=name), agreed=agreed) as gallery:
        gallery.move(walk_id, name)


@router.delete("/walks/{walk_id}", status_code=204)
def remove_walk(walk_id: int, action: Acting) -> None:
    """Erase a walk. With their last walk, the person is erased."""
    with action.on(Touched(walk=walk_id)) as gallery:
        gallery.remove_walk(walk_id)
