"""The gallery's people and their walks.

Names travel in request bodies. In a path they would stay in the browser's history, and some can't be one.
"""

from typing import Annotated

from fastapi import APIRouter, Body

from ...identification.review import check_gallery
from .. import wording
from ..records import PersonRecord, Problem, Record, WalkRecord
from .common import App, Jpeg, Zip, silhouette_strip, silhouettes_zip

router = APIRouter(tags=["people"])

Text = Annotated[str, Body(embed=True)]


class CheckRecord(Record):
    name: str
    recognised: int | None
    """How many of their walks rank them first when left out. Null with only one walk."""
    nearest: str | None
    odd_walks: list[int]
    advice: Problem | None


@router.get("/people")
def list_people(service: App) -> list[PersonRecord]:
    """Everyone who is enrolled, with their walks."""
    people = service.directory().people
    return [PersonRecord(name=name, walks=list(map(WalkRecord.of, people[name]))) for name in people]


@router.get("/people/check")
def check_people(service: App) -> list[CheckRecord]:
    """How well each person is told from the others."""
    with service.gallery() as gallery:
        reports = check_gallery(gallery)
    return [
        CheckRecord(
            name=report.name,
            recognised=report.recognised,
            nearest=report.nearest,
            odd_walks=list(report.odd_walks),
            advice=Problem(code=report.code, message=wording.advice(report)) if report.code else None,
        )
        for report in reports
    ]


@router.post("/people/rename", status_code=204)
def rename_person(name: Text, new_name: Text, service: App) -> None:
    """Rename a person. A name that is taken is refused."""
    with service.changing() as gallery:
        gallery.rename(name, new_name)


@router.post("/people/merge", status_code=204)
def merge_people(name: Text, into: Text, service: App) -> None:
    """Give all of one person's walks to another."""
    with service.changing() as gallery:
        gallery.merge(name, into)


@router.post("/people/erase", status_code=204)
def erase_people(names: Annotated[list[str], Body(embed=True, min_length=1)], service: App) -> None:
    """Erase people and their events. All jobs and kept walks go too, since any may show them."""
    service.erase(names)


@router.post("/walks/{walk_id}/move", status_code=204)
def move_walk(walk_id: int, name: Text, service: App, agreed: Annotated[bool, Body()] = False) -> None:
    """Give a walk to another person. A new person must have `agreed`."""
    with service.changing() as gallery:
        service.check_consent([name], agreed=agreed)
        gallery.move(walk_id, name)


@router.delete("/walks/{walk_id}", status_code=204)
def remove_walk(walk_id: int, service: App) -> None:
    """Erase a walk. With their last walk, the person is erased."""
    with service.changing() as gallery:
        gallery.remove_walk(walk_id)


@router.get("/walks/{walk_id}/silhouettes.jpg", response_class=Jpeg)
def walk_picture(walk_id: int, service: App) -> Jpeg:
    """The silhouettes of two steps, side by side."""
    return silhouette_strip(service.walk(walk_id))


@router.get("/walks/{walk_id}/silhouettes.zip", response_class=Zip)
def export_walk(walk_id: int, service: App) -> Zip:
    """Every silhouette as a PNG, with the walk file."""
    return silhouettes_zip(service.walk(walk_id), service, walk_id)
