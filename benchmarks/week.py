"""Play a week at one camera, and review each day as a user would: python -m benchmarks.week FOLDER

FOLDER has KTH's clips or walk files as PERSON/dSCENE-PASS. Ten people are enrolled from two walks
of scene d1, and the others are strangers. Each day everyone walks there and back once, and no walk
is used twice. Scenes d2, d3 and d4 each count as a new outfit.
"""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer

from gaitpipe.gallery import Gallery, LoggedEvent, Retention
from gaitpipe.usecases.review import Group, Review, Sitting
from training.trials.cases import Take, matching, people_in, takes_in

ENROLLED = 10
ENROLMENT = "d1-[12]"
WEEK = [
    ("d3-1", "d3-2"),
    ("d4-1", "d4-2"),
    ("d2-1", "d2-2"),
    ("d1-3", "d1-4"),
    ("d3-3", "d3-4"),
    ("d4-3", "d4-4"),
    ("d2-3", "d2-4"),
]
"""The clips of each day."""
NEW_OUTFITS = 3

Truth = Mapping[int, str | None]
"""Whose walk each event is, by the event's id. A stranger's has None."""


class Answer(NamedTuple):
    """The events of a group that a user confirms, as whom, and in how many clicks."""

    events: list[int]
    name: str
    clicks: int


def answer_to(group: Group, truth: Truth) -> Answer | None:
    """What a user who knows every walker says of a group, or None if it has only strangers."""
    events = [event.id for event in group.events]
    names = Counter(truth[event] for event in events if truth.get(event))
    if not names:
        return None
    name = max(names, key=names.get)
    own = [event for event in events if truth[event] == name]
    clicks_to_leave_out = len(events) - len(own)
    # A name that isn't offered must be picked from the list, and then confirmed.
    clicks_to_confirm = 1 if name in group.suggestions else 2
    return Answer(own, name, clicks_to_leave_out + clicks_to_confirm)


def review_day(review: Review, gallery: Gallery, day: date, truth: Truth) -> Counter[str]:
    """Answer a day's groups until none is left, and count the clicks."""
    counts = Counter[str]()
    sitting = Sitting()
    while groups := review.groups(gallery, day, sitting):
        answers = (answer_to(group, truth) for group in groups)
        answer = next(filter(None, answers), None)
        if answer:
            review.confirm(gallery, answer.events, answer.name)
            counts["clicks"] += answer.clicks
        else:
            visitors = [event.id for group in groups for event in group.events]
            review.confirm(gallery, visitors, None)
            counts["visitor clicks"] += min(len(groups), 2)
    return counts


def play(takes: Sequence[Take], people: Sequence[str], *, reviews: bool) -> list[Counter[str]]:
    """Return each day's counts. The log is scored as it stands after that day's review."""
    enrolled = people[:ENROLLED]
    review = Review()
    retention = Retention(keep_days=7)
    truth: dict[int, str | None] = {}
    days = []
    with (
        TemporaryDirectory() as folder,
        Gallery.create_or_open(Path(folder, "people.db")) as gallery,
    ):
        for name in enrolled:
            gallery.add_all(name, [take.walk for take in matching(takes, ENROLMENT, [name])])
        for number, clips in enumerate(WEEK):
            day = date.today() - timedelta(len(WEEK) - number)
            identifier = review.identifier(gallery)
            noon = datetime.combine(day, time(12)).astimezone().isoformat()
            for clip, name in product(clips, people):
                for take in matching(takes, clip, [name]):
                    walk = replace(take.walk, recorded=noon)
                    record = identifier.identify(walk).record()
                    event = gallery.log.add(record, walk, camera="door", retention=retention)
                    truth[event.id] = name if name in enrolled else None

            counts = Counter[str]()
            counts["right at first"] = score(gallery.log.events(day), truth)["right"]
            if reviews:
                counts += review_day(review, gallery, day, truth)
            days.append(counts + score(gallery.log.events(day), truth))
        days[-1]["gallery"] = len(gallery.entries())
    return days


def score(events: Sequence[LoggedEvent], truth: Truth) -> Counter[str]:
    right = [event.subject == truth[event.id] for event in events]
    wrong = [event.subject not in (None, truth[event.id]) for event in events]
    return Counter(events=len(events), right=sum(right), wrong=sum(wrong))


def report(user: str, days: list[Counter[str]], weeks: int) -> None:
    """Print the counts of each day of the week, which are sums over so many `weeks`."""
    total = sum(days, Counter[str]())
    right = total["right"] / total["events"]
    right_at_first = total["right at first"] / total["events"]
    clicks_by_day = ", ".join(f"{day['clicks'] / weeks:.1f}" for day in days)
    visitor_clicks = total["visitor clicks"] / weeks / len(WEEK)
    clicks_an_outfit = total["clicks"] / weeks / ENROLLED / NEW_OUTFITS
    walks_a_person = total["gallery"] / weeks / ENROLLED
    print(
        f"A user who {user}:\n"
        f"  {right:.1%} of {total['events']} events right ({right_at_first:.1%} before review), "
        f"{total['wrong']} wrong names\n"
        f"  clicks by day: {clicks_by_day}, and {visitor_clicks:.1f} for visitors\n"
        f"  {clicks_an_outfit:.2f} clicks for each person and new outfit; "
        f"{walks_a_person:.1f} walks a person at the end"
    )


def main(
    folder: Path, weeks: Annotated[int, typer.Option(help="Each enrols another ten.")] = 2
) -> None:
    takes = list(takes_in(folder))
    everyone = people_in(takes, "*")
    orders = [random.Random(seed).sample(everyone, len(everyone)) for seed in range(weeks)]
    for reviews in (False, True):
        days = [Counter[str]() for _ in WEEK]
        for people in orders:
            for number, counts in enumerate(play(takes, people, reviews=reviews)):
                days[number] += counts
        report("knows everyone by their picture" if reviews else "never reviews", days, weeks)


if __name__ == "__main__":
    typer.run(main)
