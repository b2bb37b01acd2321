"""Play a week at one camera, and review each day as a user would: python -m benchmarks.week FOLDER

FOLDER has KTH's clips or walk files as PERSON/dSCENE-PASS. Ten people are enrolled from two passes
of scene d1, and the others are strangers. Each day everyone walks there and back once, and no walk
is used twice. Scenes d2, d3 and d4 each count as a new outfit.
"""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from gaitpipe.gallery import Gallery, LoggedEvent, Retention
from gaitpipe.usecases.review import Group, Review, Sitting
from training.trials.cases import Take, matching, people_in, takes_in

ENROLLED = 10
ENROLMENT = "d1-[12]"
WEEK = [
    (f"d{scene}-{first}", f"d{scene}-{first + 1}") for first in (1, 3) for scene in (1, 3, 4, 2)
][1:]
NEW_OUTFITS = 3


def answer(group: Group, truth: Mapping[int, str | None]) -> tuple[list[int], str, int] | None:
    """Which events someone who knows every walker confirms, as whom, and in how many clicks."""
    events = [event.id for event in group.events]
    names = Counter(truth[event] for event in events if truth.get(event))
    if not names:
        return None
    name = names.most_common(1)[0][0]
    own = [event for event in events if truth[event] == name]
    # A name that isn't offered must be picked from the list, and then confirmed.
    return own, name, len(events) - len(own) + (1 if name in group.suggestions else 2)


def play(takes: Sequence[Take], people: Sequence[str], *, reviews: bool) -> list[Counter[str]]:
    """Return each day's counts. The log is scored as it stands after that day's review."""
    review, days = Review(), []
    truth: dict[int, str | None] = {}
    with (
        TemporaryDirectory() as folder,
        Gallery.create_or_open(Path(folder, "people.db")) as gallery,
    ):
        retention = Retention(keep_days=7)
        for name in people[:ENROLLED]:
            gallery.add_all(name, [take.walk for take in matching(takes, ENROLMENT, [name])])
        for number, passes in enumerate(WEEK):
            day = date.today() - timedelta(len(WEEK) - number)
            counts = Counter[str]()
            identifier = review.identifier(gallery)
            noon = datetime.combine(day, time(12)).astimezone().isoformat()
            for name, _, filmed in (
                t for clip in passes for n in people for t in matching(takes, clip, [n])
            ):
                walk = replace(filmed, recorded=noon)
                record = identifier.identify(walk).record()
                event = gallery.log.add(record, walk, camera="door", retention=retention)
                truth[event.id] = name if name in people[:ENROLLED] else None
            counts["right at first"] = score(gallery.log.events(day), truth)["right"]
            sitting = Sitting()
            while reviews and (groups := review.groups(gallery, day, sitting)):
                answers = (answer(group, truth) for group in groups)
                said = next(filter(None, answers), None)
                if said:
                    review.confirm(gallery, said[0], said[1])
                    counts["clicks"] += said[2]
                else:
                    review.confirm(
                        gallery, [event.id for group in groups for event in group.events], None
                    )
                    counts["visitor clicks"] += min(len(groups), 2)
            days.append(counts + score(gallery.log.events(day), truth))
        days[-1]["gallery"] = len(gallery.entries())
    return days


def score(events: Sequence[LoggedEvent], truth: Mapping[int, str | None]) -> Counter[str]:
    right = [event.subject == truth[event.id] for event in events]
    wrong = [event.subject not in (None, truth[event.id]) for event in events]
    return Counter(events=len(events), right=sum(right), wrong=sum(wrong))


def main(
    folder: Path, weeks: Annotated[int, typer.Option(help="Each enrols another ten.")] = 2
) -> None:
    takes = list(takes_in(folder))
    everyone = people_in(takes, "*")
    orders = [random.Random(seed).sample(everyone, len(everyone)) for seed in range(weeks)]
    for reviews in (False, True):
        played = (play(takes, people, reviews=reviews) for people in orders)
        days = [sum(each, Counter[str]()) for each in zip(*played, strict=True)]
        total = sum(days, Counter[str]())
        clicks = ", ".join(f"{day['clicks'] / weeks:.1f}" for day in days)
        print(
            f"A user who {'knows everyone by their picture' if reviews else 'never reviews'}:\n"
            f"  {total['right'] / total['events']:.1%} of {total['events']} events right "
            f"({total['right at first'] / total['events']:.1%} before review), "
            f"{total['wrong']} wrong names\n"
            f"  clicks by day: {clicks}, "
            f"and {total['visitor clicks'] / weeks / len(WEEK):.1f} for visitors\n"
            f"  {total['clicks'] / weeks / ENROLLED / NEW_OUTFITS:.2f} clicks "
            "for each person and new "
            f"outfit; {total['gallery'] / weeks / ENROLLED:.1f} walks a person at the end"
        )


if __name__ == "__main__":
    typer.run(main)
